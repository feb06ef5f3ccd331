"""Copying, following and deleting studies, and the commands on them."""

from app.ground.settings import settings
from app.studies import protocol_file
from tests.helpers import (
    Player,
    blotches,
    encoded,
    erased_photo,
    make_study,
    run_here,
    sql,
    stored_files,
    submit,
    written,
)

HOME = "/research/studies/test"


def copy(client, title, start="copy", **more):
    return client.post(
        "/research/studies/new", data={"title": title, "template": start, "study": "test"} | more
    )


def pictures_of(slug):
    return sql(
        "SELECT s.name, s.kind, s.tags, r.shape, r.picture_key FROM stimuli s JOIN renditions r "
        "ON r.stimulus_id = s.id JOIN studies ON studies.id = s.study_id AND slug = :slug "
        "ORDER BY s.id, r.shape",
        slug=slug,
    )


def with_page_picture(client):
    client.post(f"{HOME}/design/pictures", files={"files": ("a.png", encoded(blotches(9)))})


def test_a_copy_shares_files_and_outlives_its_original(researcher, visitor):
    make_study(opened=False, completion_code="PAID")
    with_page_picture(researcher)
    sql("UPDATE stimuli SET retired_at = now() WHERE name = 'e0'")
    files, in_play = stored_files(), [row for row in pictures_of("test") if row.name != "e0"]
    copy(researcher, "Bare")
    copy(researcher, "Whole", pictures="true")
    assert (pictures_of("bare"), pictures_of("whole"), stored_files()) == ([], in_play, files)
    submit(researcher, researcher.get(HOME), "/delete")
    assert (
        sql("SELECT completion_code FROM studies JOIN page_pictures ON study_id = id")
        == [(None,)] * 2
    )
    assert {row.picture_key for row in in_play} <= {file.name for file in stored_files()}
    assert researcher.post("/research/studies/whole/open").status_code == 303
    assert visitor.post("/s/whole").status_code == 303


def test_a_withdrawal_reaches_the_copies(admin, visitor, work):
    make_study(opened=False, erased=0, real=1)
    terms = {"may_show_original": True, "may_train": True}
    share = visitor.post(f"{erased_photo(visitor, work)}/share", json=terms).json()["id"]
    admin.post(f"/admin/moderation/{share}", data={"verdict": "1"})
    admin.post(f"{HOME}/pools/shares")
    assert "still adding pictures" in copy(admin, "Copy", pictures="true").text
    work()
    sql("UPDATE stimuli SET guesses = 7")
    copy(admin, "Copy", pictures="true")
    assert sql("SELECT sum(guesses), count(owner) FROM stimuli WHERE kind = 'erased'") == [(7, 2)]
    keys = {row.picture_key for row in pictures_of("copy") if row.kind == "erased"}
    visitor.delete(f"/api/v1/shares/{share}")
    assert {row.kind for row in pictures_of("copy")} == {"real"}
    assert keys and not keys & {file.name for file in stored_files()}


def test_a_follow_up_admits_those_who_completed_and_keeps_its_study(researcher, new_client):
    player = Player(new_client(), make_study(count=1, repeats="never"), id="p1")
    player.play(2)
    copy(researcher, "Later", "follow-up", pictures="true")
    researcher.post("/research/studies/later/open")
    assert new_client().post("/s/later?id=p2").status_code != 303
    assert new_client().post("/s/later?id=p1").status_code == 303
    assert len(sql("SELECT seen_before FROM participants WHERE earlier_id > 0")[0][0]) == 2
    assert "Close it first" in researcher.post(f"{HOME}/delete").text
    researcher.post(f"{HOME}/close")
    assert "while “Later” follows it" in researcher.post(f"{HOME}/delete").text
    sql("UPDATE studies SET slug = 'demo', state = 'closed' WHERE slug = 'later'")
    assert "demo study cannot be deleted" in researcher.post("/research/studies/demo/delete").text


def test_deleting_a_study_leaves_nothing_of_it(admin, visitor):
    study = make_study(opened=False)
    with_page_picture(admin)
    draft = admin.get(HOME)
    admin.post(f"{HOME}/open")
    Player(visitor, study).play(2)
    admin.post(
        f"{HOME}/pools/upload",
        files={"files": ("r.png", encoded(blotches(5)))},
        data={"use": "real"},
    )
    admin.post(f"{HOME}/spirits")
    admin.post(f"{HOME}/pools/check")
    admin.post("/admin/forensics/studies", data={"study": "test"})
    sql(
        "INSERT INTO lab_runs (id, title, first_title, second_title, sections, withdrawn) "
        "VALUES (1, '', '', '', '[]', false)"
    )
    sql(
        "INSERT INTO lab_pictures (run_id, name, side, file_key, stimulus_id) "
        "SELECT 1, '', 0, picture_key, stimulus_id FROM renditions"
    )
    admin.post(f"{HOME}/close")
    tables = [
        "studies",
        "stimuli",
        "participants",
        "answers",
        "builds",
        "scans",
        "spirit_maps",
        "lab_runs",
        "page_pictures",
    ]
    assert [table for table in tables if not sql(f"SELECT FROM {table}")] == []
    assert submit(admin, draft, "/delete").status_code == 409  # it did not warn of any answers
    page = admin.get(HOME)
    assert "1 participant, with every answer" in page.text
    assert (
        submit(admin, page, "/delete").status_code
        == submit(admin, page, "/delete").status_code
        == 303
    )
    assert [table for table in tables if sql(f"SELECT FROM {table}")] == []
    assert stored_files() == [] and sql("SELECT kind FROM jobs WHERE finished_at IS NULL") == []


FILE = """\
arms: [{name: все, blocks: [урок]}]
blocks: [{name: урок, type: page, text: "![Рука](img/рука.png)"}]
"""


def test_a_protocol_and_its_pictures_go_round_through_the_commands(visitor, tmp_path):
    def study(*arguments):
        return run_here("study", *arguments, "--data-dir", settings().data_dir)

    written(
        tmp_path, {"in/p.yaml": FILE.encode("utf-8-sig"), "in/img/рука.png": encoded(blotches(1))}
    )
    assert "It is a draft" in study("create", tmp_path / "in/p.yaml", "--name", "Пилот 一").stdout
    assert "need more fakes: at least 20." in study("create", "training", "--name", "Empty").stdout
    assert "It is open at /s/pilot-yi" in study("open", "пилот 一").stdout
    assert visitor.post("/s/pilot-yi").status_code == 303

    out = tmp_path / "out/p.yaml"
    study("export", "Пилот 一", "--out", out)
    assert protocol_file.read(out.read_text("utf-8"), "out") == protocol_file.read(FILE, "in")
    # Its own export is no change, even to a frozen study.
    assert "It is open" in study("create", out, "--name", "Пилот 一", "--replace").stdout
    study("create", out, "--name", "Again", "--follows", "pilot-yi")
    assert study("export", "Again").stdout == out.read_text("utf-8")
    assert sql("SELECT name FROM page_pictures") == [("img/рука.png",)] * 2
    assert [line.split(maxsplit=2) for line in study("list").stdout.splitlines()] == [
        ["draft", "/s/again", "Again"],
        ["draft", "/s/empty", "Empty"],
        ["open", "/s/pilot-yi", "Пилот 一"],
    ]

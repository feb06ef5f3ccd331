from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible
from tests.helpers import blotches, command, encoded, make_study, sql, with_patch, written

SOURCES = {"real/camera": range(5), "fake/alpha": range(10, 14), "fake/beta": range(20, 22)}


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def judge(page, count, feedback=False):
    for number in range(1, count + 1):
        expect(page.locator("#count")).to_have_text(f"Picture {number} of {count}")
        page.wait_for_selector("[data-phase=guessing]")
        page.get_by_role("button", name="Real", exact=True).tap()
        if feedback:
            press(page, "Next")


def test_a_training_study_from_its_template_to_a_phone(new_page, tmp_path):
    """The steps of docs/first-study.md."""
    page = new_page(signed_in=True, permissions=["clipboard-read", "clipboard-write"])
    follow(page, "New study")
    page.get_by_label("Title").fill("Lesson")
    page.get_by_label("Training").check()
    press(page, "Create the study")
    expect(page.get_by_text("It needs at least 20 fakes and 20 real pictures.")).to_be_visible()

    follow(page, "Add pictures")
    pictures = {
        f"{at}/{seed}.png": encoded(blotches(seed)) for at in SOURCES for seed in SOURCES[at]
    }
    page.get_by_label("Or a folder").set_input_files(written(tmp_path / "pictures", pictures))
    press(page, "Upload and build")
    expect(page.get_by_text("11 added")).to_be_visible()
    assert_accessible(page)

    follow(page, "Design")
    expect(page.get_by_text("This cannot be played yet.")).to_be_visible()
    for blocks, label, typed in (
        (("pre-test", "practice", "post-test"), "Number of trials", "2"),
        (("tutorial", "reading"), "Least reading time", "1"),
    ):
        for block in blocks:
            follow(page, block)
            page.get_by_label(label).fill(typed)
            press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_text("This cannot be played yet.")).to_be_hidden()
    follow(page, "Recruiting")
    page.get_by_label("Completion code").fill("DONE1")
    press(page, "Save")

    follow(page, "Overview")
    follow(page, "Preview “control”")
    press(page, "I agree")
    for block in ("instructions", "understood", "pre-test"):
        press(page, f"Skip “{block}”")
    expect(page.get_by_role("heading", name="A short history")).to_be_visible()
    follow(page, "Back to the study")
    page.get_by_text("Open the study", exact=True).click()
    assert_accessible(page)
    press(page, "Yes, open the study")
    press(page, "Copy the link for anyone")
    expect(page.get_by_text("Copied")).to_be_visible()

    phone = new_page("phone")
    phone.goto(page.evaluate("navigator.clipboard.readText()"))
    assert_accessible(phone)
    press(phone, "I agree")
    expect(phone.get_by_role("heading", name="Real or fake?")).to_be_visible()
    assert_accessible(phone)
    press(phone, "Continue")
    phone.get_by_label("Whether it is real or fake").check()
    assert_accessible(phone)
    press(phone, "Continue")
    phone.wait_for_selector("[data-phase=guessing]")
    assert_accessible(phone)
    judge(phone, 2)
    is_taught = phone.locator(".prose h1").inner_text() == "How to spot a fake"
    press(phone, "Continue")
    if is_taught:
        judge(phone, 2, feedback=True)
    expect(phone.get_by_role("heading", name="The second round")).to_be_visible()
    press(phone, "Continue")
    judge(phone, 2)
    expect(phone.locator("#code")).to_have_text("DONE1")
    assert_accessible(phone)

    page.bring_to_front()
    expect(page.get_by_text(f"{6 if is_taught else 4}, completed")).to_be_visible()
    assert_accessible(page)
    for act in ("close", "delete"):
        page.get_by_text(f"{act.title()} the study", exact=True).click()
        press(page, f"Yes, {act} the study")
    expect(page.get_by_text("The study is deleted.")).to_be_visible()
    for path in ("/research", "/research/power", "/admin/accounts", "/admin/system"):
        page.goto(path)
        assert_accessible(page)


def test_the_forms_on_a_phone_and_without_scripts(page_at, empty_site, researcher):
    def signed_in(**options):
        page = page_at(empty_site, "phone", **options)
        session = {"name": "session", "value": researcher.cookies["session"], "url": empty_site}
        page.context.add_cookies([session])
        return page

    question = {"name": "q", "type": "choice", "text": "?", "options": ["a", "b"], "accept": "a"}
    blocks = [
        {"name": "read", "type": "page", "text": "# Look"},
        {"name": "ask", "type": "questions", "questions": [question, question | {"name": "r"}]},
        {"name": "judge", "type": "trials", "count": 1, "fakes": "generated"},
    ]
    make_study(opened=False, erased=0, real=1, generated=1, blocks=blocks)
    design, page = "/research/studies/test/design", signed_in(java_script_enabled=False)
    page.goto(design)
    follow(page, "Edit the arm")
    page.get_by_label("Name").fill("mine")
    press(page, "Move “judge” up")
    expect(page.get_by_role("button", name="Move “judge” up")).to_be_focused()
    page.get_by_label("Name").press("Enter")
    follow(page, "judge")
    for_pairs, for_singles = (
        page.get_by_label("Share of control"),
        page.get_by_label("Share of fakes"),
    )
    for_pairs.fill("0.2")
    expect(for_singles).to_be_hidden()
    expect(page.get_by_label("Minimum")).to_be_hidden()
    page.get_by_label("A single picture").check()
    expect(for_pairs).to_be_hidden()
    for_singles.fill("1")
    page.get_by_role("group", name="Tags that the fakes must have").get_by_label("alpha").check()
    page.get_by_label("Number of trials").press("Enter")
    expect(page.get_by_text("Saved.")).to_be_visible()
    ((protocol,),) = sql("SELECT protocol FROM studies")
    assert protocol["arms"] == [{"name": "mine", "blocks": ["read", "judge", "ask"]}]
    changed = [protocol["blocks"][2][name] for name in ("fake_share", "control_share", "fake_tags")]
    assert changed == [1, 0, {"source": ["alpha"]}]

    researcher.post(f"{design}/pictures", files={"files": ("a.png", encoded(blotches(1)))})
    page = signed_in()  # axe is a script
    parts = [
        "consent",
        "recruiting",
        "words",
        "pictures",
        "file",
        "arm?arm=mine",
        "question?block=ask&question=q",
    ]
    parts += [f"block?block={block['name']}" for block in blocks]
    for path in ("/research/studies/new", design, *(f"{design}/{part}" for part in parts)):
        assert page.goto(path).ok
        assert_accessible(page)


def test_importing_from_the_terminal_into_a_running_site(new_page, site, tmp_path):
    for seed in (1, 2):
        pair = {"a": blotches(seed), "b": with_patch(blotches(seed))[0]}
        written(tmp_path / "pairs", {f"{seed}_{end}.png": encoded(pair[end]) for end in pair})
    written(tmp_path / "real", {f"{seed}.jpg": encoded(blotches(seed), "JPEG") for seed in (2, 3)})
    folders = tmp_path / "pairs", "--real", tmp_path / "real"
    run = command("stimuli", "import", *folders, "--data-dir", site.data)
    assert "2 erasures" in run.stdout and "already in the erased pool" in run.stderr
    page = new_page()
    page.goto("/detect")
    assert page.url.endswith("/s/main")
    researcher = new_page(signed_in=True)
    researcher.request.post("/research/studies/main/close")

from tests.helpers import Player, at_once, erased_photo, make_study, sql, stored_files, submit


def approved_share(client, admin, work, seed=500, **terms):
    share = client.post(f"{erased_photo(client, work, seed)}/share", json=terms).json()["id"]
    admin.post(f"/admin/moderation/{share}", data={"verdict": "2"})
    return share


def add_shares(admin, work, study):
    admin.post(f"/research/studies/{study.slug}/pools/shares")
    work()
    assert admin.post(f"/research/studies/{study.slug}/open").status_code == 303


def test_nothing_is_public_before_approval_and_the_original_needs_its_own_consent(
    new_client, visitor, admin, work
):
    share = visitor.post(f"{erased_photo(visitor, work)}/share", json={"may_train": True}).json()[
        "id"
    ]
    stranger = new_client()
    assert share not in stranger.get("/gallery").text
    assert stranger.get(f"/gallery/{share}/after.jpg").status_code == 404
    assert share in admin.get("/admin/moderation").text
    admin.post(f"/admin/moderation/{share}", data={"verdict": "2"})
    assert share in stranger.get("/gallery").text
    assert stranger.get(f"/gallery/{share}/after.jpg").status_code == 200
    assert stranger.get(f"/gallery/{share}/before.jpg").status_code == 404
    assert stranger.delete(f"/api/v1/shares/{share}").status_code == 404
    assert sql("SELECT rating, may_train, may_show_original FROM shares") == [(2, True, False)]


def test_deleting_a_photo_withdraws_its_share(visitor, admin, work):
    url = erased_photo(visitor, work)
    share = visitor.post(f"{url}/share", json={}).json()["id"]
    visitor.delete(url)
    assert admin.post(f"/admin/moderation/{share}", data={"verdict": "1"}).status_code == 409
    assert stored_files() == []


def test_shares_leave_the_gallery_for_a_study_and_come_back_ranked(
    new_client, admin, researcher, work
):
    shares = [approved_share(new_client(), admin, work, seed) for seed in (500, 501)]
    study = make_study(erased=0, opened=False, repeats="unaltered", minimum=1)
    add_shares(admin, work, study)
    assert shares[0] not in admin.get("/gallery").text
    assert new_client().get(f"/gallery/{shares[0]}/after.jpg").status_code == 404

    Player(new_client(), study).play(2, right=lambda number: number == 1)
    caught, missed = sql(
        "SELECT s.id, s.share_id::text FROM trials t JOIN stimuli s ON s.id = t.target_id ORDER "
        "BY number"
    )
    retire = f"/research/studies/{study.slug}/pools/pictures/{caught.id}/retire"
    assert researcher.post(retire).status_code == 403
    admin.post(retire)
    assert caught.share_id in admin.get("/gallery").text
    admin.post(f"/research/studies/{study.slug}/close")
    page = admin.get("/gallery").text
    assert (
        page.index(missed.share_id) < page.index("Fooled 100% of 1") < page.index(caught.share_id)
    )
    (number,) = sql("SELECT id FROM participants")[0]
    researcher.post(f"/research/studies/{study.slug}/forget", data={"number": number})
    assert sql("SELECT DISTINCT guesses, fooled FROM stimuli") == [(0, 0)]


def test_a_visitor_is_never_dealt_their_own_share(visitor, admin, work):
    approved_share(visitor, admin, work)
    study = make_study(erased=1, opened=False)
    add_shares(admin, work, study)
    Player(visitor, study).play(25)
    assert sql("SELECT DISTINCT s.name FROM trials JOIN stimuli s ON s.id = target_id") == [("e0",)]


def test_a_withdrawal_keeps_past_trials_and_replaces_waiting_ones(new_client, visitor, admin, work):
    share = approved_share(visitor, admin, work)
    study = make_study(erased=0, opened=False, feedback="rich")
    add_shares(admin, work, study)
    player = Player(new_client(), study)
    first = player.pairs()[0]
    feedback = player.answer(first).json()
    assert feedback["outline"] and feedback["original_url"] is None
    assert player.client.get(f"/pairs/{first['trial']}/original.jpg").status_code == 404

    waiting = player.pairs()[0]
    visitor.delete(f"/api/v1/shares/{share}")
    assert player.client.get(waiting["left_url"]).status_code == 404
    assert player.client.post("/s/test/pairs").status_code == 503
    assert sql("SELECT finished_at FROM participants") == [(None,)]
    assert len(admin.get(f"/research/studies/{study.slug}/trials.csv").text.splitlines()) == 2


def test_the_page_says_when_an_earlier_version_is_the_one_on_offer(visitor, work):
    url = erased_photo(visitor, work)
    visitor.post(f"{url}/share", json={})
    page = url.replace("/api/v1/photos", "/erase")
    assert "Thank you for offering" in visitor.get(page).text
    visitor.post(f"{url}/undo")
    assert "earlier version" in visitor.get(page).text


def test_deleting_a_photo_never_takes_an_offer_that_the_page_did_not_name(visitor, work):
    here = erased_photo(visitor, work).replace("/api/v1/photos", "/erase")
    before = visitor.get(here)
    assert [submit(visitor, before, "/share").status_code for _ in range(2)] == [303, 303]
    assert submit(visitor, before, "/delete").status_code == 409
    after = visitor.get("/yours")
    assert ["offer of it is withdrawn too" in page.text for page in (before, after)] == [
        False,
        True,
    ]
    assert [submit(visitor, after, "/delete").status_code for _ in range(2)] == [303, 303]
    assert stored_files() == []


def test_of_two_admins_who_judge_one_offer_the_first_decides(new_client, visitor, admin, work):
    share = visitor.post(f"{erased_photo(visitor, work)}/share", json={}).json()["id"]
    other, url = new_client("admin"), f"/admin/moderation/{share}"
    page = other.get("/admin/moderation")
    replies = at_once(
        lambda: admin.post(url, data={"verdict": "1"}),
        lambda: other.post(url, data={"verdict": "5"}),
    )
    assert sorted(reply.status_code for reply in replies) == [303, 409]
    assert "is now approved" in submit(other, page, share).text  # Reject and delete
    rating = 1 if replies[0].status_code == 303 else 5
    assert sql("SELECT state, rating FROM shares") == [("approved", rating)]
    assert submit(other, other.get("/admin/gallery"), share).status_code == 303
    assert sql("SELECT state FROM shares") == [("rejected",)]

from app.media.encoding import AI_EDITED
from app.site.housekeeping import do_chores
from deepangel import training_pairs
from tests.helpers import (
    DAB,
    blotches,
    encoded,
    erased_photo,
    make_study,
    pixels_of,
    sql,
    stored_files,
)


def test_a_spirit_follows_an_erasure_and_goes_when_that_changes(visitor, new_client, work):
    url = erased_photo(visitor, work)
    assert new_client().post(f"{url}/spirit").status_code == 404
    assert visitor.post(f"{url}/spirit").status_code == 202
    assert visitor.post(f"{url}/erasures", json=DAB).status_code == 409
    work()
    spirit = visitor.get(url).json()["spirit"]
    assert all(
        AI_EDITED.encode() in visitor.get(spirit[k]).content for k in ("jpeg_url", "preview_url")
    )
    assert new_client().get(spirit["jpeg_url"]).status_code == 404
    page = visitor.get(url.replace("/api/v1/photos", "/spirits")).text
    assert all(f"<figcaption>{title}" in page for title in ("Original", "Erased", "Conjured"))
    assert visitor.post(f"{url}/undo").json()["spirit"] is None


def test_any_photo_can_be_sent_within_the_limits_and_expires(visitor, work, configure):
    configure(uploads_per_visitor_hour=1)
    photo = {"photo": ("p", encoded(blotches(1, (500, 300))))}
    url = f"/api/v1/photos/{visitor.post('/api/v1/spirits', files=photo).json()['id']}"
    assert visitor.post("/spirits", files=photo).status_code == 429
    work()
    assert pixels_of(visitor.get(f"{url}/files/spirit.jpg").content).shape == (300, 500, 3)
    sql("UPDATE uploads SET created_at = now() - interval '25 hours'")
    do_chores()
    assert stored_files() == []


def test_only_approved_shares_whose_owners_agreed_are_trained_on(visitor, work):
    for seed, agreed in enumerate((True, False, True)):
        visitor.post(
            f"{erased_photo(visitor, work, seed)}/share",
            json={"may_show_original": True, "may_train": agreed},
        )
    sql(
        "UPDATE shares SET state = 'approved' WHERE created_at < (SELECT max(created_at) FROM "
        "shares)"
    )
    ((original, _),) = training_pairs.read(training_pairs.from_shares())
    assert (original == blotches(0)).all()


def test_the_map_shows_where_objects_were_erased(researcher, work):
    page = f"/research/studies/{make_study(erased=2).slug}/spirits"
    researcher.post(page)
    work()
    assert "Dog <small>2 erasures" in researcher.get(page).text
    ((erased, conjured),) = (
        one["places"] for one in sql("SELECT classes FROM spirit_maps")[0].classes
    )
    assert (erased[10][5], erased[25][25]) == (1, 0) and max(map(max, conjured)) > 0

"""The embedding lab's jobs."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from app.ground.database import transaction
from app.ground.errors import Conflict
from app.jobs.claims import Claim
from app.jobs.kinds import Step, Steps, handles
from app.lab import service
from app.lab.kinds import Investigate, Place
from app.lab.plot import Plot
from app.media import store
from app.tables.lab import LabFeature, LabPicture
from workers.catalogue import ENCODER
from workers.choosing import choose
from workers.embed import lab
from workers.embed.collection import Collection, Source, in_the_background, waited_for


class _DatabaseCache:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim

    def get(self, keys: Sequence[str], feature: str) -> dict[str, bytes]:
        rows = select(LabFeature).filter_by(feature=feature).where(LabFeature.key.in_(keys))
        with transaction() as db:
            return {row.key: row.value for row in db.scalars(rows)}

    def put(self, values: dict[str, bytes], feature: str) -> None:
        rows = [{"key": key, "feature": feature, "value": value} for key, value in values.items()]
        with transaction() as db:
            self.claim.note(db)  # once the run is deleted, its files may be gone too
            db.execute(insert(LabFeature).values(rows).on_conflict_do_nothing())


@handles(Investigate)
def investigate(claim: Claim, job: Investigate) -> Steps:
    """After a crash it starts again, and finds its features in the cache."""
    with transaction() as db:
        run = service.by_id(db, job.run_id)
        members = select(LabPicture).filter_by(run_id=run.id).where(LabPicture.side.is_not(None))
        sources = [
            Source(one.name, one.side == 1, partial(store.get, one.file_key))
            for one in db.scalars(members.order_by(LabPicture.id))
        ]
    loading = in_the_background(partial(choose, ENCODER, run.encoder))
    yield from (Step("Loading the encoder") for _ in waited_for(loading))
    titles = run.first_title, run.second_title
    pictures = Collection(titles, _DatabaseCache(claim), skipped=list(run.skipped))
    sections = []
    for news in lab.investigate(pictures, sources, loading.result()):
        if isinstance(news, lab.Progress):
            yield Step(news.stage, news.fraction)
            continue
        with transaction() as db:
            run = service.by_id(db, job.run_id, lock=True)
            claim.note(db)
            if isinstance(news, Plot):
                store.release(db, run.plot_key)
                run.plot_key = store.put(db, news.model_dump_json().encode())
            else:
                sections.append({"name": news.name, "html": news.html, "csv": news.table.csv()})
                run.sections = list(sections)


@handles(Place)
def place(claim: Claim, job: Place) -> None:
    with transaction() as db:
        picture = db.get_one(LabPicture, job.picture_id)
        plot = service.plot_of(service.by_id(db, picture.run_id))
    encoder = choose(ENCODER, plot.encoder)
    if encoder.label != plot.encoder_label:
        raise Conflict("The encoder has changed since this plot was made.")
    point = lab.place(plot, encoder, picture.name, store.get(picture.file_key))
    with claim.finishing() as db:
        claim.note(db)
        db.get_one(LabPicture, job.picture_id).point = point.model_dump()

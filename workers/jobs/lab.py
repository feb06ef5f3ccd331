"""The embedding lab's jobs."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from app.ground.database import transaction
from app.ground.errors import Conflict
from app.lab import service
from app.lab.plot import Plot
from app.media import store
from app.tables.lab import LabFeature, LabPicture
from workers.embed import lab
from workers.embed.collection import Collection, Source, in_the_background, waited_for
from workers.embed.encoders import choose_encoder
from workers.jobs.claims import Claim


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


def investigate(claim: Claim, run_id: int) -> Iterator[object]:
    """After a crash it starts again, and finds its features in the cache."""
    with transaction() as db:
        run = service.by_id(db, run_id)
        members = select(LabPicture).filter_by(run_id=run_id).where(LabPicture.side.is_not(None))
        sources = [
            Source(one.name, one.side == 1, partial(store.get, one.file_key))
            for one in db.scalars(members.order_by(LabPicture.id))
        ]
    claim.report("Loading the encoder", 0)
    encoder = yield from waited_for(in_the_background(partial(choose_encoder, run.encoder)))
    pictures = Collection((run.first_title, run.second_title), _DatabaseCache(claim))
    sections, reported = [], 0.0
    for news in lab.investigate(pictures, sources, encoder):
        if isinstance(news, lab.Progress):
            if time.monotonic() > reported + 1:
                claim.report(news.stage, news.fraction)
                reported = time.monotonic()
            yield None
            continue
        with transaction() as db:
            run = service.by_id(db, run_id, lock=True)
            claim.note(db)
            if isinstance(news, Plot):
                store.release(db, run.plot_key)
                run.plot_key = store.put(db, news.model_dump_json().encode())
            else:
                sections.append({"name": news.name, "html": news.html, "csv": news.table.csv()})
                run.sections = list(sections)
    with claim.finishing():
        pass


def place(claim: Claim, picture_id: int) -> None:
    with transaction() as db:
        picture = db.get_one(LabPicture, picture_id)
        plot = service.plot_of(service.by_id(db, picture.run_id))
    encoder = choose_encoder(plot.encoder)
    if encoder.label != plot.encoder_label:
        raise Conflict("The encoder has changed since this plot was made.")
    point = lab.place(plot, encoder, picture.name, store.get(picture.file_key))
    with claim.finishing() as db:
        claim.note(db)
        db.get_one(LabPicture, picture_id).point = point.model_dump()

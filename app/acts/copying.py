"""A new draft like another study. Rows are copied, and the two share their files."""

from typing import Any

from sqlalchemy import func, insert, literal, select
from sqlalchemy.orm import Session

from app.ground.errors import Conflict, NotFound
from app.stimuli import builds, upkeep
from app.stimuli import service as stimuli
from app.studies import service, texts
from app.studies.recruiting import Recruiting
from app.tables.gallery import Share
from app.tables.stimuli import Rendition, Stimulus
from app.tables.studies import PagePicture, Study


def copy_of(db: Session, original: Study, recruiting: Recruiting, *, with_pools: bool) -> Study:
    """Completion codes stay behind, or one study's participants could claim the other's pay."""
    held = select(Study).filter_by(id=original.id).with_for_update(read=True, key_share=True)
    if db.scalar(held.execution_options(populate_existing=True)) is None:
        raise NotFound("There is no such study.")
    study = service.create(db, recruiting, service.protocol_of(original).without_codes())
    for name, key in texts.pictures_of(db, original).items():
        db.add(PagePicture(study_id=study.id, name=name, key=key))
    if with_pools:
        if any(report.running for report in builds.reports(db, original)):
            raise Conflict(f"“{original.title}” is still adding pictures. Copy it when it is done.")
        _copy_pools(db, original, study)
        if original.pool_check and not upkeep.check_is_due(db, original):
            ours = {"pool_version": study.pool_version, "digest": upkeep.digest(db, study)}
            study.pool_check = original.pool_check.model_copy(update=ours)
        upkeep.queue(db, study)
    db.flush()
    return study


def _copy_pools(db: Session, original: Study, study: Study) -> None:
    in_play = stimuli.in_play(original.id)
    # The lock makes a withdrawal wait for the copies, and then take them away too.
    shares = select(Share.id).where(Share.id.in_(select(Stimulus.share_id).where(in_play)))
    locked = db.scalars(shares.order_by(Share.id).with_for_update(read=True)).all()
    wanted = in_play & (Stimulus.share_id.is_(None) | Stimulus.share_id.in_(locked))

    next_id = func.nextval(func.pg_get_serial_sequence(Stimulus.__tablename__, "id"))
    ids = select(Stimulus.id, next_id.label("copy")).where(wanted).order_by(Stimulus.id).cte()

    def copied(table: Any, key: Any, **changes: Any) -> Any:
        columns = {column.name: column for column in table.__table__.columns} | changes
        rows = select(*columns.values()).join_from(table, ids, key == ids.c.id)
        return insert(table).from_select(list(columns), rows)

    # The gallery adds up the guesses of all of a share's copies.
    fresh = {"guesses": literal(0), "fooled": literal(0), "added_at": func.now()}
    pictures = copied(Stimulus, Stimulus.id, id=ids.c.copy, study_id=literal(study.id), **fresh)
    db.execute(
        copied(Rendition, Rendition.stimulus_id, stimulus_id=ids.c.copy).add_cte(pictures.cte())
    )

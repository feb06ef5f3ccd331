"""Starting the lab on uploaded sets or a study's pools, and keeping its reports."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, selectinload

from app.ground.errors import Conflict, NotFound, TooLarge, Unreadable, UserError
from app.jobs import service as jobs
from app.lab.kinds import Investigate, Place
from app.lab.limits import ENCODERS, FEWEST, MOST, sampled
from app.lab.plot import Plot, Point
from app.media import store
from app.media.listing import Skipped, pictures_among, with_reasons
from app.media.uploaded import Uploaded
from app.stimuli.service import in_play, least_cropped
from app.tables.lab import LabPicture, LabRun
from app.tables.stimuli import FAKE_KINDS, Stimulus
from app.tables.studies import Study

MOST_PLACED = 30


def from_uploads(
    db: Session, titles: Sequence[str], sets: Sequence[Uploaded], encoder: str
) -> LabRun:
    pictures, skipped = [], []
    for side, files in enumerate(sets):
        names, others = pictures_among(files)
        drawn = sampled(names)
        undrawn = sorted(set(names) - set(drawn))
        others += [Skipped(name, f"It is not among the {MOST:,} drawn.") for name in undrawn]
        for name in drawn:
            try:
                key = store.put(db, files.read(name))
            except (Unreadable, TooLarge) as error:
                others.append(Skipped(name, str(error)))
            else:
                pictures.append(LabPicture(name=name[-200:], side=side, file_key=key))
        skipped += [f"{titles[side]}/{one}" for one in others]
    return _start(db, " and ".join(titles), titles, pictures, encoder, skipped)


def from_study(db: Session, study: Study, encoder: str) -> LabRun:
    pictures = []
    for side, kinds in enumerate((["real"], FAKE_KINDS)):
        pool = select(Stimulus).where(in_play(study.id), Stimulus.kind.in_(kinds))
        ids = sampled(list(map(str, db.scalars(pool.with_only_columns(Stimulus.id)))))
        chosen = pool.where(Stimulus.id.in_(list(map(int, ids)))).with_for_update(read=True)
        pictures += [
            LabPicture(
                name=one.name,
                side=side,
                file_key=least_cropped(one).picture_key,
                stimulus_id=one.id,
            )
            for one in db.scalars(chosen.options(selectinload(Stimulus.renditions)))
        ]
    return _start(db, f"The pools of {study.title}", ("Real", "Fake"), pictures, encoder)


def _start(
    db: Session,
    title: str,
    titles: Sequence[str],
    pictures: list[LabPicture],
    encoder: str,
    skipped: Sequence[str] = (),
) -> LabRun:
    if encoder and encoder not in ENCODERS:
        raise UserError(f"The encoders are {', '.join(ENCODERS)}.")
    for side, name in enumerate(titles):
        if (count := sum(picture.side == side for picture in pictures)) < FEWEST:
            raise UserError(
                with_reasons(f"“{name}” has {count} pictures. A set needs {FEWEST}.", skipped)
            )
    run = LabRun(
        title=title,
        first_title=titles[0],
        second_title=titles[1],
        encoder=encoder or None,
        skipped=list(skipped),
    )
    db.add(run)
    db.flush()
    for picture in pictures:
        picture.run_id = run.id
    db.add_all(pictures)
    run.job = jobs.submit(db, Investigate(run_id=run.id))
    return run


def by_id(db: Session, run_id: int, *, lock: bool = False) -> LabRun:
    if (run := db.get(LabRun, run_id, with_for_update=lock or None)) is None:
        raise NotFound("There is no such report. It may have been deleted.")
    return run


def latest(db: Session) -> list[LabRun]:
    return list(db.scalars(select(LabRun).order_by(LabRun.id.desc()).limit(50)))


def placements(db: Session, run: LabRun) -> list[LabPicture]:
    return list(
        db.scalars(select(LabPicture).filter_by(run_id=run.id, side=None).order_by(LabPicture.id))
    )


def place(db: Session, run: LabRun, files: Uploaded) -> None:
    if run.plot_key is None:
        raise Conflict("There is no plot to place it on yet.")
    if not files.names():
        raise UserError("Choose a picture first.")
    if len(placements(db, run)) + len(files.names()) > MOST_PLACED:
        raise Conflict(f"One plot takes {MOST_PLACED} more pictures at most.")
    for name in files.names():
        picture = LabPicture(
            run_id=run.id, name=name[-200:], file_key=store.put(db, files.read(name))
        )
        db.add(picture)
        db.flush()
        picture.job = jobs.submit(db, Place(picture_id=picture.id))


def plot_of(run: LabRun) -> Plot:
    return Plot.model_validate_json(store.get(run.plot_key))


def plot_html(db: Session, run: LabRun) -> str:
    return plot_of(run).html(
        [Point.model_validate(one.point) for one in placements(db, run) if one.point]
    )


def remove(db: Session, run: LabRun) -> None:
    _empty(db, run)
    db.delete(run)


def forget_share(db: Session, share_id: UUID) -> None:
    """A report holds thumbnails, so it goes when one of its pictures is withdrawn."""
    shown_in = select(LabPicture.run_id).join(Stimulus).where(Stimulus.share_id == share_id)
    for run in db.scalars(select(LabRun).where(LabRun.id.in_(shown_in)).with_for_update()).all():
        _empty(db, run)
        run.withdrawn = True


def _empty(db: Session, run: LabRun) -> None:
    for job_id in (run.job_id, *(one.job_id for one in placements(db, run))):
        jobs.cancel(db, job_id)
    keys = db.scalars(delete(LabPicture).filter_by(run_id=run.id).returning(LabPicture.file_key))
    store.release(db, run.plot_key, *keys)
    run.plot_key, run.sections = None, []

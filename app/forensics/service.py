"""Starting scans, following them, and the calibration in force."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete, exists, func, insert, literal, select, union
from sqlalchemy.orm import Session

from app.forensics.kinds import ScorePictures
from app.forensics.labelled import example_named, examples_among
from app.forensics.stats.calibration import (
    Calibration,
    Calibrations,
    Question,
    shipped_calibrations,
)
from app.forensics.stats.metrics import Array
from app.forensics.stats.scored import Record, ScoredSet
from app.ground.errors import Conflict, NotFound, TooLarge, Unreadable, UserError
from app.jobs import service as jobs
from app.media import store
from app.media.listing import Skipped, pictures_among, with_reasons
from app.media.uploaded import Uploaded
from app.tables.experiment import SIDES, UNSCORED, Answer, Participant, Trial, enrolled_in
from app.tables.forensics import Fingerprint, OwnCalibration, Purpose, Scan, ScannedPicture
from app.tables.studies import Study

PICTURE_KEYS = ("file_key", "preview_key", "generated_map_key", "erased_map_key", "spectrum_key")


def scan_pictures(db: Session, files: Uploaded) -> Scan:
    names, skipped = pictures_among(files)
    if not names:
        raise UserError(with_reasons("There are no pictures in what you sent.", skipped))
    title = names[0] if len(names) == 1 else f"{len(names):,} pictures"
    return _start(db, Scan(purpose="pictures", title=title[-200:]), files, names, skipped)


def scan_labelled(db: Session, files: Uploaded, title: str, question: Question) -> Scan:
    examples, skipped = examples_among(files, "This set")
    scan = Scan(purpose="labelled", title=title[:200] or "Labelled set", question=question)
    return _start(db, scan, files, [one.name for one in examples], skipped)


def _start(
    db: Session, scan: Scan, files: Uploaded, names: Sequence[str], skipped: Sequence[Skipped]
) -> Scan:
    db.add(scan)
    db.flush()
    for name in names:
        picture = ScannedPicture(scan_id=scan.id, name=name)
        try:
            picture.file_key = store.put(db, files.read(name))
        except (Unreadable, TooLarge) as error:
            picture.done, picture.error = True, str(error)
        db.add(picture)
    db.add_all(
        ScannedPicture(scan_id=scan.id, name=name, done=True, error=reason)
        for name, reason in skipped
    )
    scan.job = jobs.submit(db, ScorePictures(scan_id=scan.id))
    return scan


def scan_study(db: Session, study: Study) -> Scan:
    """Every picture of every answered trial, in the shape in which it was shown."""
    for earlier in db.scalars(
        select(Scan).filter_by(study_id=study.id).with_for_update(of=Scan)
    ).all():
        remove(db, earlier)
    answered = select(Trial).join(Answer).join(Participant, Participant.id == Trial.participant_id)
    answered = answered.where(enrolled_in(study.id), Trial.kind.not_in(UNSCORED))
    if not db.scalar(select(exists(answered))):
        raise Conflict("Nobody has judged a picture in this study yet.")
    scan = Scan(purpose="study", title=study.title, study_id=study.id)
    db.add(scan)
    db.flush()
    shown = (
        trials.with_only_columns(literal(scan.id), literal(""), literal(False), side, Trial.shape)
        for trials, side in (
            (answered, Trial.target_id),
            (answered.where(Trial.target_side.in_(SIDES)), Trial.other_id),
        )
    )
    columns = ["scan_id", "name", "done", "stimulus_id", "shape"]
    db.execute(insert(ScannedPicture).from_select(columns, union(*shown)))
    scan.job = jobs.submit(db, ScorePictures(scan_id=scan.id))
    return scan


def by_id(db: Session, scan_id: int, *, lock: bool = False) -> Scan:
    scan = db.get(Scan, scan_id, with_for_update={"of": Scan} if lock else None)
    if scan is None:
        raise NotFound("There is no such scan. It may have been deleted.")
    return scan


def latest(db: Session, purpose: Purpose) -> list[Scan]:
    return list(
        db.scalars(select(Scan).filter_by(purpose=purpose).order_by(Scan.id.desc()).limit(50))
    )


def remove(db: Session, scan: Scan) -> None:
    jobs.cancel(db, scan.job_id)
    gone = delete(ScannedPicture).filter_by(scan_id=scan.id)
    rows = db.execute(gone.returning(*(getattr(ScannedPicture, key) for key in PICTURE_KEYS)))
    store.release(db, scan.report_key, scan.csv_key, *(key for row in rows for key in row))
    db.delete(scan)


@dataclass(frozen=True)
class ScanProgress:
    total: int
    done: int
    failures: list[ScannedPicture]


def progress_of(db: Session, scan: Scan) -> ScanProgress:
    counts = select(func.count(), func.count().filter(ScannedPicture.done))
    failed = select(ScannedPicture).filter_by(scan_id=scan.id).where(ScannedPicture.error != "")
    total, done = db.execute(counts.where(ScannedPicture.scan_id == scan.id)).one()
    return ScanProgress(total, done, list(db.scalars(failed.order_by(ScannedPicture.id))))


def scored_set(db: Session, scan: Scan) -> ScoredSet:
    rows = select(ScannedPicture.name, ScannedPicture.scores).filter_by(scan_id=scan.id, error=None)
    found = db.execute(rows.order_by(ScannedPicture.id)).all()
    question: Question = "erased" if scan.question == "erased" else "generated"
    records = [Record.model_validate(scores) for _, scores in found]
    return ScoredSet(question, [example_named(name) for name, _ in found], records)


def fingerprints_of(db: Session, scan: Scan | None = None) -> dict[str, Array]:
    """Of one labelled set, or of all sets of generated pictures."""
    rows = select(Fingerprint).join(Scan).order_by(Scan.id)
    rows = rows.where(Scan.id == scan.id if scan else Scan.question == "generated")
    flat = {one.name: np.frombuffer(one.power, np.float32) for one in db.scalars(rows)}
    return {name: power.reshape(math.isqrt(len(power)), -1) for name, power in flat.items()}


def own_calibrations(db: Session) -> dict[str, OwnCalibration]:
    return {
        row.question: row for row in db.scalars(select(OwnCalibration).order_by(OwnCalibration.id))
    }


def calibrations(db: Session) -> Calibrations:
    own = own_calibrations(db)
    return {
        question: Calibration.model_validate(own[question].fitted) if question in own else shipped
        for question, shipped in shipped_calibrations().items()
    }


def undo_calibration(db: Session, calibration_id: int) -> None:
    db.execute(delete(OwnCalibration).filter_by(id=calibration_id))

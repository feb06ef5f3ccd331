"""The admins' job: score a scan's pictures one at a time, and write its report."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.analytics import export
from app.analytics.filters import Filters
from app.forensics import fingerprints, service, versus
from app.forensics.benchmark_report import Benchmark
from app.forensics.kinds import ScorePictures
from app.forensics.labelled import example_named
from app.forensics.stats.calibration import (
    QUESTIONS,
    TOO_SMALL,
    Question,
    is_too_small,
    rates_in_words,
    read,
)
from app.ground.database import transaction
from app.ground.errors import NotFound, TooLarge, Unreadable, UserError
from app.jobs.claims import Claim
from app.jobs.kinds import Step, Steps, handles
from app.media import encoding, store
from app.media.photos import Photo, Pixels
from app.tables.forensics import Fingerprint, Scan, ScannedPicture
from app.tables.stimuli import Rendition
from app.tables.studies import Study
from workers.arrays import Floats, resized, scaled_size
from workers.detect import heat
from workers.detect.panel import Panel, read_picture, scores_of

PREVIEW_SIDE = 1000
panel = Panel()


@handles(ScorePictures)
def scan(claim: Claim, job: ScorePictures) -> Steps:
    """Scoring takes no lock, so an admin can delete the scan meanwhile: that cancels this job."""
    with transaction() as db:
        found = service.by_id(db, job.scan_id)
    panel.detectors  # noqa: B018  (a model that cannot load fails the job, not each picture)
    for picture in _waiting(found.id):
        yield Step("Scoring")
        _score(claim, found, picture)
    yield Step("Writing the report", 1)
    report = _report(found)
    with claim.finishing() as db:
        found = service.by_id(db, job.scan_id, lock=True)
        claim.note(db)  # a report on someone who has withdrawn meanwhile must not be stored
        found.finished_at = func.now()
        if report:
            found.report_key, found.csv_key = (store.put(db, text.encode()) for text in report)


def _waiting(scan_id: int) -> Iterator[ScannedPicture]:
    first = select(ScannedPicture).filter_by(scan_id=scan_id).where(~ScannedPicture.done)
    while True:
        with transaction() as db:
            picture = db.scalar(first.order_by(ScannedPicture.id).limit(1))
        if picture is None:
            return
        yield picture


def _score(claim: Claim, scan: Scan, picture: ScannedPicture) -> None:
    values: dict[str, Any] = {}
    spectrum = None
    try:
        pixels, file_format = read_picture(io.BytesIO(store.get(_key_of(picture))))
        if scan.purpose == "study":
            values = {"scores": scores_of(panel.examine([pixels])[0])}
        elif scan.purpose == "labelled":
            question: Question = "erased" if scan.question == "erased" else "generated"
            (record,) = panel.records([(picture.name, file_format)], [pixels], question)
            values, spectrum = {"scores": record.model_dump()}, panel.denoiser.spectrum(pixels)
        else:
            values = _for_the_page(pixels)
    except (Unreadable, TooLarge, NotFound) as error:  # the picture's own fault, not the site's
        values = {"error": str(error)}

    with transaction() as db:
        service.by_id(db, scan.id, lock=True)
        claim.note(db, stage="Scoring")
        picture = db.get_one(ScannedPicture, picture.id)
        store.release(db, picture.file_key)
        for column, value in (values | {"done": True, "file_key": None}).items():
            setattr(picture, column, store.put(db, value) if isinstance(value, bytes) else value)
        if spectrum is not None:
            _add_to_fingerprint(db, picture, spectrum)


def _key_of(picture: ScannedPicture) -> str | None:
    if picture.stimulus_id is None:
        return picture.file_key
    with transaction() as db:
        rendition = db.get(Rendition, (picture.stimulus_id, picture.shape))
    return rendition.picture_key if rendition else None


def _for_the_page(pixels: Pixels) -> dict[str, Any]:
    preview = resized(pixels, scaled_size(pixels, min(2, PREVIEW_SIDE / max(pixels.shape))))
    if is_too_small(pixels.shape):
        return {"reading": TOO_SMALL.model_dump(), "preview_key": _jpeg(preview)}
    with transaction() as db:
        calibrations = service.calibrations(db)
        known = fingerprints.shipped_fingerprints() | service.fingerprints_of(db)
    (findings,) = panel.examine([pixels])
    reading = read(scores_of(findings), calibrations).model_dump()
    reading["rates"] = [rates_in_words(question, calibrations[question]) for question in QUESTIONS]
    values = {"scores": scores_of(findings), "reading": reading, "preview_key": _jpeg(preview)}
    for question in QUESTIONS:
        if (places := heat.places_of(findings, calibrations[question])) is not None:
            drawing = heat.heat_map(preview, places)
            if question == "erased" and reading["verdict"] == "likely edited":
                reading["outlined"] = heat.draw_outline(drawing, places)
            values[f"{question}_map_key"] = _jpeg(drawing)
    if (spectrum := panel.denoiser.spectrum(pixels)) is not None:
        values["spectrum_key"] = fingerprints.spectrum_png(spectrum)
        reading["closest"] = fingerprints.closest(spectrum, known)
    return values


def _jpeg(pixels: Pixels) -> bytes:
    return encoding.jpeg(Photo(pixels), 85)


def _add_to_fingerprint(db: Session, picture: ScannedPicture, spectrum: Floats) -> None:
    example = example_named(picture.name)
    name = fingerprints.name_for(example.is_fake, example.source)
    row = db.get(Fingerprint, (picture.scan_id, name))
    if row is None:
        db.add(
            Fingerprint(scan_id=picture.scan_id, name=name, pictures=1, power=spectrum.tobytes())
        )
    elif row.pictures < fingerprints.MOST_PICTURES:
        mean = np.frombuffer(row.power, np.float32)
        row.pictures += 1
        row.power = (mean + (spectrum.ravel() - mean) / np.float32(row.pictures)).tobytes()


def _report(scan: Scan) -> tuple[str, str] | None:
    """As HTML and as CSV."""
    if scan.purpose == "pictures":
        return None
    with transaction() as db:
        if scan.purpose == "labelled":
            scored = service.scored_set(db, scan)
            calibration = service.calibrations(db)[scored.question]
            benchmark = Benchmark(scored, calibration, service.fingerprints_of(db, scan))
            return benchmark.html(), benchmark.csv()
        study, known = db.get_one(Study, scan.study_id), service.calibrations(db)
        scores = {
            (one.stimulus_id or 0, one.shape or ""): one.scores
            for one in db.scalars(select(ScannedPicture).filter_by(scan_id=scan.id))
            if one.scores
        }
    trials = pa.concat_tables(export.batches(study.id, Filters(), versus.TRIAL_COLUMNS)).to_pandas()
    if not scores or (right := versus.played(trials, scores, known)).empty:
        raise UserError("The pictures of every trial have since been withdrawn.")
    return versus.report(right, versus.champion_for(trials, right, known), study.slug)

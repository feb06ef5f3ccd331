"""Scores a study's pictures with the detectors of the verdict, for blocks that give advice."""

import io

from sqlalchemy import update
from sqlalchemy.orm import selectinload

from app.forensics.service import calibrations
from app.forensics.stats.calibration import Calibrations, name_of
from app.ground.database import transaction
from app.ground.errors import Conflict, NotFound
from app.jobs.kinds import Step, Steps
from app.media import store
from app.media.photos import decode
from app.stimuli import upkeep
from app.stimuli.service import least_cropped, note_change
from app.tables.stimuli import Stimulus
from workers.detect.panel import Panel, scores_of


def score_pictures(study_id: int) -> Steps:
    with transaction() as db:
        known = calibrations(db)
        waiting = upkeep.unscored(study_id).options(selectinload(Stimulus.renditions))
        stimuli = db.scalars(waiting.order_by(Stimulus.id)).all()
    panel = Panel({name_of(label) for one in known.values() for label in one.counted})
    for number, stimulus in enumerate(stimuli):
        yield Step("Scoring the pictures for advice", number / len(stimuli))
        try:
            chances = _chances(stimulus, panel, known)
        except NotFound:
            with transaction() as db:
                if db.get_one(Stimulus, stimulus.id).renditions:
                    raise
            continue  # withdrawn meanwhile
        with transaction() as db:
            note_change(db, study_id)
            db.execute(update(Stimulus).filter_by(id=stimulus.id).values(detector_chances=chances))


def _chances(stimulus: Stimulus, panel: Panel, known: Calibrations) -> dict[str, float]:
    shown = decode(io.BytesIO(store.get(least_cropped(stimulus).picture_key))).pixels
    scores = scores_of(panel.examine([shown])[0])
    chances: dict[str, float] = {}
    for question, calibration in known.items():
        if (chance := calibration.chance(scores)) is None:
            raise Conflict(
                f"No calibrated detector tells whether a picture was {question}, so there is no "
                "advice to give. An admin can calibrate them under Forensics."
            )
        chances[question] = round(chance, 4)
    return chances

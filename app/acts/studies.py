"""Changing, opening and closing a study, which its pools and its participants have a say in."""

from sqlalchemy import func
from sqlalchemy.orm import Session

from app.experiment.enrolment import delete_participants
from app.ground.errors import Conflict
from app.stimuli import service as stimuli
from app.stimuli.readiness import what_stops_play
from app.studies.design import ALWAYS_EDITABLE, Design
from app.studies.service import has_data
from app.tables.experiment import Participant
from app.tables.studies import Study


def redesign(db: Session, study: Study, design: Design) -> None:
    changes = {k: v for k, v in design.model_dump().items() if getattr(study, k) != v}
    if changes.keys() - ALWAYS_EDITABLE and has_data(db, study):
        raise Conflict("This study has participants, so its design is frozen. Make a new study.")
    if "picture_side" in changes and stimuli.has_pictures_or_builds(db, study):
        raise Conflict("The pictures are already rendered. For another size, make a new study.")
    for name, value in changes.items():
        setattr(study, name, value)
    if study.state == "open" and (problem := what_stops_play(db, study)):
        raise Conflict(problem)


def open_(db: Session, study: Study) -> None:
    if study.state == "closed":
        raise Conflict("A closed study stays closed: its pictures may be in the gallery by now.")
    if problem := what_stops_play(db, study):
        raise Conflict(problem)
    delete_participants(db, (Participant.study_id == study.id) & Participant.is_preview)
    if study.state == "draft":
        study.state, study.opened_at = "open", func.now()


def close(db: Session, study: Study) -> None:
    if study.state != "closed":
        study.state, study.closed_at = "closed", func.now()
        stimuli.tally_shares(db, study)

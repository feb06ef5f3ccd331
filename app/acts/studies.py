"""Changing, opening and closing a study, in which its pools and its participants have a say."""

from sqlalchemy import func
from sqlalchemy.orm import Session

from app.experiment.play import complete_those_due
from app.experiment.withdrawal import delete_previews
from app.ground.errors import Conflict
from app.stimuli import readiness, upkeep
from app.stimuli import service as stimuli
from app.stimuli.readings import pool_check_reading, pools_differ
from app.stimuli.supply import read_pools
from app.studies.protocol import Protocol
from app.studies.service import has_data, protocol_of, set_protocol
from app.tables.studies import Study


def change_protocol(db: Session, study: Study, protocol: Protocol) -> None:
    """The caller holds the study's lock."""
    if protocol.without_codes() != protocol_of(study).without_codes():
        if has_data(db, study):
            raise Conflict(
                "This study has participants, so its protocol is frozen. Make a new study from it."
            )
        if protocol.picture_side != study.picture_side and stimuli.has_pictures_or_builds(
            db, study
        ):
            raise Conflict("The pictures are already rendered. For another size, make a new study.")
        delete_previews(db, study)
    study.opens_when_filled = False
    set_protocol(db, study, protocol)
    upkeep.queue_scoring(db, study)
    if study.state == "open" and not has_data(db, study):
        _make_ready(db, study)


def follow(db: Session, study: Study, earlier: Study) -> None:
    """From now on the study admits only those who completed the earlier one."""
    if has_data(db, study):
        raise Conflict("This study has participants, so whom it admits cannot change.")
    if earlier.id >= study.id:  # which also rules out a ring of studies
        raise Conflict("A follow-up must be made after the study that it follows.")
    study.follows_id = earlier.id


def _make_ready(db: Session, study: Study) -> None:
    pools = read_pools(db, study)
    if problem := readiness.what_stops_play(db, study, pools):
        raise Conflict(problem)
    # Pictures that are added later must not change which source is held out.
    settled = protocol_of(study).model_copy(update={"held_out_source": pools.held_out_source})
    set_protocol(db, study, settled)


def open_(db: Session, study: Study, *, despite_pool_check: bool = False) -> None:
    if study.state == "closed":
        raise Conflict("A closed study stays closed: its pictures may be in the gallery by now.")
    if study.state == "draft":
        _make_ready(db, study)
        if upkeep.check_is_due(db, study) and not despite_pool_check:
            raise Conflict(
                "The pools have not been checked as they are now. Go to the Pools page, start the "
                "check if it is not running, and open the study when it has finished."
            )
        if pools_differ(study) and not despite_pool_check:
            raise Conflict(f"The pool check has failed. {pool_check_reading(study)}")
        delete_previews(db, study)
        study.state, study.opened_at, study.opens_when_filled = "open", func.now(), False


def close(db: Session, study: Study) -> None:
    if study.state != "closed":
        study.state, study.closed_at = "closed", func.now()
        complete_those_due(db, study)
        stimuli.tally_shares(db, study)

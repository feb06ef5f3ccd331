"""A rehearsal's participants. They are previews, which count nowhere, and they go when it ends."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.experiment.enrolment import enrol_preview
from app.experiment.withdrawal import delete_participants
from app.ground.database import transaction
from app.ground.errors import Conflict, UserError
from app.stimuli import readiness
from app.stimuli.supply import pools_of
from app.studies.service import protocol_of
from app.tables.experiment import Participant
from app.tables.studies import Study

# It starts the `visitor` of each, which tells them from a researcher's own preview.
MARK = "simulated "
_RUNNING = func.hashtext("rehearsal")


def refuse_if_unready(db: Session, study: Study) -> None:
    if problem := readiness.what_stops_play(db, study, pools_of(db, study)):
        raise Conflict(f"“{study.title}” is not ready to be rehearsed. {problem}")


@contextmanager
def enrolled(study_id: int, count: int) -> Iterator[tuple[Study, list[Participant]]]:
    """In permuted blocks of the arms. The lock goes with its process, however that ends."""
    with transaction() as db:
        delete_abandoned(db)
    with transaction() as running:
        running.execute(select(func.pg_advisory_xact_lock_shared(_RUNNING, study_id)))
        with transaction() as db:
            study = db.get_one(Study, study_id, with_for_update={"read": True, "key_share": True})
            refuse_if_unready(db, study)
            names = protocol_of(study).arm_names
            if count < len(names):
                raise UserError(f"Rehearse with at least {len(names)} participants, one an arm.")
            arms = [arm for _ in range(count) for arm in random.sample(names, len(names))]
            cast = [enrol_preview(db, study, arm) for arm in arms[:count]]
            for participant in cast:
                participant.visitor = MARK + participant.visitor
        try:
            yield study, cast
        finally:
            with transaction() as db:
                left = delete_participants(db, Participant.id.in_(one.id for one in cast))
            if left < count:  # whatever else went wrong, this is why
                raise Conflict("The study was changed or opened meanwhile. Rehearse it again.")


def delete_abandoned(db: Session) -> None:
    """Those of a rehearsal that was killed."""
    simulated = Participant.is_preview & Participant.visitor.startswith(MARK)
    for study_id in db.scalars(select(Participant.study_id).where(simulated).distinct()).all():
        if db.scalar(select(func.pg_try_advisory_xact_lock(_RUNNING, study_id))):
            delete_participants(db, simulated & (Participant.study_id == study_id))

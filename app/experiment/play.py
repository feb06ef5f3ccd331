"""Where a participant is in their arm, and how they move on."""

from uuid import UUID

from sqlalchemy import Select, bindparam, func, select, update
from sqlalchemy.orm import Session, load_only

from app.experiment import places
from app.ground.errors import Forbidden
from app.studies.blocks import Block, Trials
from app.studies.service import protocol_of
from app.tables.experiment import Answer, Outcome, Participant, Trial, enrolled_in
from app.tables.studies import Study

_LOCKED = (
    select(Study, Participant)
    .join(Participant)
    .where(Study.slug == bindparam("slug"), Participant.token == bindparam("token"))
    .with_for_update(of=Participant, key_share=True)
    # Every trial asks, so only what a trial needs is read at once.
    .options(
        load_only(
            Study.slug, Study.state, Study.protocol_hash, Study.picture_side, Study.pool_version
        ),
        load_only(
            Participant.arm,
            Participant.step,
            Participant.visitor,
            Participant.seen_before,
            Participant.holds_place,
            Participant.is_preview,
            Participant.outcome,
        ),
    )
)


class NotEnrolled(Forbidden):
    pass


def locked_participant(db: Session, slug: str, token: UUID | None) -> tuple[Study, Participant]:
    row = db.execute(_LOCKED, {"slug": slug, "token": token}).first()
    if row is None:
        raise NotEnrolled("Please start from the study's first page, and allow its cookie.")
    return row[0], row[1]


def is_playing(study: Study, participant: Participant) -> bool:
    return participant.outcome is None and (study.state == "open" or participant.is_preview)


def block_of(study: Study, participant: Participant) -> Block:
    """For someone who has finished, the last that they reached."""
    return protocol_of(study).blocks_of(participant.arm)[participant.step]


def current_block(db: Session, study: Study, participant: Participant) -> Block | None:
    """None once play is over for them."""
    if not is_playing(study, participant):
        return None
    block = block_of(study, participant)
    # A dropout who had given their last answer needs no place, only their code.
    if not (
        participant.holds_place
        or participant.is_preview
        or _has_answered_all(db, study, participant)
    ):
        places.resume(db, study, participant)
    return block


def _has_answered_all(db: Session, study: Study, participant: Participant) -> bool:
    block = block_of(study, participant)
    is_last = isinstance(block, Trials) and is_in_last_block(study, participant)
    return is_last and answers_in_block(db, participant) == getattr(block, "length", None)


def is_in_last_block(study: Study, participant: Participant) -> bool:
    return participant.step == len(protocol_of(study).blocks_of(participant.arm)) - 1


def move(study: Study, participant: Participant, steps: int = 1) -> None:
    if steps > 0 and is_in_last_block(study, participant):
        end(participant, "completed")
    else:
        participant.step += steps
    participant.moves += 1
    participant.page_shown_at, participant.active_at = None, func.now()


def end(participant: Participant, outcome: Outcome) -> None:
    participant.outcome, participant.finished_at = outcome, func.now()
    participant.holds_place = outcome == "completed" and not participant.is_preview


def _answers_in_block(participant: Participant | type[Participant]) -> Select[int]:
    theirs = select(func.count()).select_from(Answer).join(Trial)
    return theirs.where(Trial.participant_id == participant.id, Trial.step == participant.step)


def answers_in_block(db: Session, participant: Participant) -> int:
    return db.scalar(_answers_in_block(participant)) or 0


def complete_those_due(db: Session, study: Study) -> None:
    """As a study closes: whoever has done all that it asks has completed it, finished or not."""
    for arm in protocol_of(study).arm_names:
        *earlier, last = protocol_of(study).blocks_of(arm)
        if isinstance(last, Trials):
            there = (
                (Participant.arm == arm)
                & (Participant.step == len(earlier))
                & Participant.outcome.is_(None)
            )
            due = _answers_in_block(Participant).scalar_subquery() >= last.least_length
            done = {"outcome": "completed", "finished_at": func.now(), "holds_place": True}
            db.execute(update(Participant).where(enrolled_in(study.id), there, due).values(done))


def note_visitor(participant: Participant, visitor: str) -> None:
    if visitor not in (participant.visitor, *participant.other_visitors):
        participant.other_visitors = [*participant.other_visitors, visitor]

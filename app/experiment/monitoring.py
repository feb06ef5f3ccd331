"""Quick looks at a running study: who is where, and the latest arrivals."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from app.experiment import flags
from app.studies.service import protocol_of
from app.tables.experiment import Participant, enrolled_in
from app.tables.studies import Study

PAGE_SIZE = 25
UNFINISHED = "did not finish"

_LATEST = text(f"""
SELECT p.id, p.external_id, p.arm, p.consented_at, p.outcome, p.holds_place,
    p.failed_question, theirs.*
FROM (
    SELECT * FROM participants WHERE study_id = :study AND NOT is_preview
    ORDER BY id DESC OFFSET :skipped LIMIT {PAGE_SIZE + 1}
) p, LATERAL (
    SELECT count(*) AS answers,
        avg(a.correct::int) FILTER (WHERE t.kind NOT IN ('control', 'attention')) AS accuracy,
        count(*) FILTER (WHERE {flags.TOO_FAST}) AS too_fast,
        coalesce(max(a.side_run), 0) AS longest_run, {flags.MISSED_A_CHECK} AS missed_a_check
    FROM answers a JOIN trials t USING (participant_id, number) WHERE a.participant_id = p.id
) theirs
ORDER BY p.id DESC
""")


def outcomes_by_arm(
    db: Session, study: Study, simulated: Sequence[int] = ()
) -> dict[str, Counter[str]]:
    """Everyone who consented, under how they ended, or under `UNFINISHED`."""
    who = Participant.id.in_(simulated) if simulated else enrolled_in(study.id)
    counts = select(Participant.arm, Participant.outcome, func.count()).where(who)
    found: dict[str, Counter[str]] = {arm: Counter() for arm in protocol_of(study).arm_names}
    for arm, outcome, count in db.execute(counts.group_by(Participant.arm, Participant.outcome)):
        found[arm][outcome or UNFINISHED] = count
    return found


def participant_count(db: Session, study: Study) -> int:
    return db.scalar(select(func.count()).where(enrolled_in(study.id))) or 0


def latest_participants(db: Session, study: Study, page: int) -> list[Any]:
    rows = db.execute(_LATEST, {"study": study.id, "skipped": (page - 1) * PAGE_SIZE})
    return [
        row._asdict() | {"same_side": flags.same_side(row.answers, row.longest_run)} for row in rows
    ]

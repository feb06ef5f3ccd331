"""Who took part: a table that is fit to publish, and apart from it, their IDs."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from sqlalchemy import select, text
from sqlalchemy.orm import Session

from app.analytics import codebook
from app.analytics.publishing import Censor, public_protocol
from app.analytics.study_columns import ANY_FORM_COLUMNS, columns_of, form_columns
from app.experiment import flags
from app.experiment.monitoring import UNFINISHED
from app.ground.spreadsheets import inert
from app.studies.blocks import Questions
from app.studies.service import protocol_of
from app.tables.experiment import PageVisit, Participant, enrolled_in
from app.tables.studies import Study

FileName = Literal["participants.csv", "completed.txt", "key.csv", "key.json"]

_PARTICIPANTS = text(f"""
SELECT p.id AS participant, p.arm, coalesce(p.outcome, '{UNFINISHED}') AS outcome, p.step,
    p.consented_at::date AS consented_on, p.earlier_id AS earlier_participant,
    CASE WHEN p.outcome <> 'withdrew'
        THEN round(extract(epoch FROM p.finished_at - p.consented_at) / 60, 1) END AS minutes,
    theirs.answers, (p.failed_question OR theirs.missed IS TRUE)::int AS failed_attention
FROM participants p, LATERAL (
    SELECT count(*) AS answers, {flags.MISSED_A_CHECK} AS missed
    FROM answers a JOIN trials t USING (participant_id, number) WHERE a.participant_id = p.id
) theirs
WHERE p.study_id = :study AND coalesce(p.id = ANY(CAST(:simulated AS integer[])), NOT p.is_preview)
ORDER BY p.id
""")


def file(db: Session, study: Study, name: FileName) -> str:
    if name == "participants.csv":
        return participants_csv(db, study)
    rows = _key(db, study)
    if name == "completed.txt":
        return "".join(
            f"{row['id']}\n" for row in rows if row["id"] and row["outcome"] == "completed"
        )
    if name == "key.json":
        return json.dumps(rows, ensure_ascii=False)
    return as_csv(
        list(dict.fromkeys(["participant", "id", *(column for row in rows for column in row)])),
        rows,
    )


def participants_csv(
    db: Session, study: Study, simulated: list[int] | None = None, censor: Censor | None = None
) -> str:
    protocol = protocol_of(study)
    columns = [*codebook.PARTICIPANT_COLUMNS, *form_columns(protocol)]
    blocks = {arm: [block.name for block in protocol.blocks_of(arm)] for arm in protocol.arm_names}
    typed = [
        f"{block.name}: {question.name}"
        for block in protocol.blocks
        if isinstance(block, Questions)
        for question in block.questions
        if question.type in ("text", "number")
    ]
    visits = select(
        Participant.id, Participant.arm, PageVisit.step, PageVisit.seconds, PageVisit.answers
    )
    visits = visits.join(PageVisit).where(Participant.study_id == study.id).order_by(PageVisit.move)
    forms: dict[int, dict[str, Any]] = defaultdict(dict)
    for participant, arm, step, seconds, answers in db.execute(visits):
        row, name = forms[participant], blocks[arm][step]
        row |= {f"{name}: {question}": answer for question, answer in (answers or {}).items()}
        row[f"{name}: tries"] = row.get(f"{name}: tries", 0) + 1
        row[f"{name}: seconds"] = round(row.get(f"{name}: seconds", 0) + seconds, 1)
    if censor:
        for participant, row in forms.items():
            row |= {name: censor(participant, row[name]) for name in typed if name in row}
    if simulated:
        columns.insert(0, "study")
    rows = (
        row._asdict()
        | {"study": "simulated"}
        | forms.get(row.participant, {})
        | {"last_block": None if row.outcome == "withdrew" else blocks[row.arm][row.step]}
        for row in db.execute(_PARTICIPANTS, {"study": study.id, "simulated": simulated})
    )
    return as_csv(columns, rows)


def codebook_csv(db: Session, study: Study | None) -> str:
    """With a study's own tags and questions, or else with a pattern for them."""
    names, forms = [*codebook.CODEBOOK, f"{codebook.TAG_PREFIX}NAME"], ANY_FORM_COLUMNS
    if study:
        names = columns_of(db, study.id)
        forms = form_columns(public_protocol(study))
    rows = [
        {"column": name, "file": "trials"} | codebook.described(name)._asdict() for name in names
    ]
    rows += [
        {"column": name, "meaning": meaning, "file": "participants"}
        for name, meaning in (codebook.PARTICIPANT_COLUMNS | forms).items()
    ]
    return as_csv(("column", "type", "meaning", "file"), rows)


def _key(db: Session, study: Study) -> list[dict[str, Any]]:
    known = select(
        Participant.id.label("participant"),
        Participant.external_id.label("id"),
        Participant.outcome,
        Participant.consented_at,
        Participant.finished_at,
        Participant.prolific_study,
        Participant.prolific_session,
        Participant.link_parameters,
    ).where(enrolled_in(study.id), Participant.outcome.is_distinct_from("withdrew"))
    rows = []
    for found in db.execute(known.order_by(Participant.id)):
        row: dict[str, Any] = found._asdict() | {"outcome": found.outcome or UNFINISHED}
        row |= {
            at: row[at] and row[at].isoformat(timespec="seconds")
            for at in ("consented_at", "finished_at")
        }
        row |= {f"link_{name}": value for name, value in (row.pop("link_parameters") or {}).items()}
        rows.append(row)
    return rows


def as_csv(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> str:
    def cell(name: str, value: Any) -> Any:
        # An ID such as -Nq3xK can run nothing, and must still match the recruiter's list.
        if not isinstance(value, str) or (name == "id" and re.fullmatch(r"[\w-]+", value)):
            return value
        return inert(value)

    file = io.StringIO("\ufeff")  # without the mark, Excel garbles text outside ASCII
    file.seek(1)
    writer = csv.writer(file)
    writer.writerow(map(inert, columns))
    writer.writerows([cell(name, row.get(name)) for name in columns] for row in rows)
    return file.getvalue()

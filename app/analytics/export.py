"""A study's answers, read from the database a few participants at a time."""

import codecs
import io
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, cast

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from psycopg import sql
from psycopg.types.json import Jsonb
from sqlalchemy import func, select

from app.analytics.codebook import CODEBOOK, TAG_PREFIX
from app.analytics.filters import Filters
from app.experiment import flags
from app.ground.database import engine, transaction
from app.ground.spreadsheets import FORMULA_START
from app.studies.blocks import Trials
from app.studies.service import protocol_of
from app.tables.base import Json
from app.tables.stimuli import Stimulus
from app.tables.studies import Study

PARTICIPANTS_A_BATCH = 2000

# The planner takes a batch for a few rows, and may then search all of a participant's trials
# for each answer.
_PLANNING = """
SET LOCAL enable_nestloop = off; SET LOCAL jit = off;
SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL work_mem = '64MB'
"""
_PARTICIPANTS = """
SELECT id FROM participants p WHERE study_id = %s AND id >= %s AND {who} ORDER BY id LIMIT %s
"""
_ROWS = f"""
COPY (
    WITH whole AS MATERIALIZED (
        SELECT p.id, totals.*, EXISTS (
            SELECT FROM participants e WHERE e.address_hash = p.address_hash AND e.id < p.id
        ) AS shared_address
        FROM participants p, LATERAL (
            SELECT min(a.answered_at) AS began, max(t.position) AS trials,
                {flags.SAME_SIDE} AS same_side,
                {flags.MISSED_A_CHECK} OR p.failed_question AS failed_attention
            FROM answers a JOIN trials t USING (participant_id, number)
            WHERE a.participant_id = p.id
        ) totals
        WHERE p.study_id = {{study}} AND p.id BETWEEN {{first}} AND {{last}} AND {{who}}
    )
    SELECT {{columns}}
    FROM whole
    JOIN participants p ON p.id = whole.id AND p.id BETWEEN {{first}} AND {{last}}
    JOIN studies st ON st.id = p.study_id
    JOIN answers a ON a.participant_id = p.id AND a.participant_id BETWEEN {{first}} AND {{last}}
    JOIN trials t ON (t.participant_id, t.number) = (a.participant_id, a.number)
        AND t.participant_id BETWEEN {{first}} AND {{last}}
    JOIN jsonb_to_recordset({{blocks}}) b (
        arm text, step int, name text, task text, phase text, feedback text, confidence int,
        planned int
    ) ON (b.arm, b.step) = (p.arm, t.step)
    JOIN stimuli s ON s.id = t.target_id
    WHERE {{conditions}}
    ORDER BY p.id, t.number
) TO STDOUT (FORMAT csv)
"""


def columns_of(study_id: int) -> list[str]:
    tags = (
        select(func.jsonb_object_keys(Stimulus.tags))
        .distinct()
        .where(Stimulus.study_id == study_id)
    )
    with transaction() as db:
        found = sorted(set(db.scalars(tags)) - {"source"})
    return [*CODEBOOK, *(TAG_PREFIX + name for name in found)]


def schema_of(names: Sequence[str]) -> pa.Schema:
    return pa.schema(
        {name: CODEBOOK[name].type if name in CODEBOOK else "string" for name in names}
    )


def _sql_of(name: str) -> sql.Composable:
    if name in CODEBOOK:
        return sql.SQL(CODEBOOK[name].sql)
    return sql.SQL("s.tags ->> {}").format(name.removeprefix(TAG_PREFIX))


def _blocks(study_id: int) -> list[Json]:
    with transaction() as db:
        protocol = protocol_of(db.get_one(Study, study_id))
    return [
        block.model_dump() | {"arm": arm, "step": step, "planned": protocol.planned_trials(arm)}
        for arm in protocol.arm_names
        for step, block in enumerate(protocol.blocks_of(arm))
        if isinstance(block, Trials)
    ]


def batches(
    study_id: int,
    filters: Filters,
    names: Sequence[str] = (),
    after: tuple[int, int] = (0, 0),
    participants: int = PARTICIPANTS_A_BATCH,
    simulated: Sequence[int] = (),
) -> Iterator[pa.Table]:
    """In order of participant and number, starting past `after`, all as of one moment.

    A rehearsal names its `simulated` participants, who are then read in place of the real ones.
    """
    who = sql.SQL("p.id = ANY({})" if simulated else "NOT p.is_preview").format(list(simulated))
    names, blocks = names or columns_of(study_id), Jsonb(_blocks(study_id))
    options: dict[str, Any] = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
    with engine().connect().execution_options(**options) as connection, connection.begin():
        cursor = cast(psycopg.Connection, connection.connection.driver_connection).cursor()
        cursor.execute(_PLANNING)
        start, next_ones = after[0], sql.SQL(_PARTICIPANTS).format(who=who)
        while ids := [row[0] for row in cursor.execute(next_ones, (study_id, start, participants))]:
            query = sql.SQL(_ROWS).format(
                study=study_id,
                who=who,
                first=ids[0],
                last=ids[-1],
                blocks=blocks,
                columns=sql.SQL(", ").join(map(_sql_of, names)),
                conditions=_conditions(filters, after),
            )
            with cursor.copy(query) as copy:
                text = b"".join(copy)
            if text:
                yield _parsed(text, names)
            start = ids[-1] + 1


def _conditions(filters: Filters, after: tuple[int, int]) -> sql.Composable:
    tests: dict[str, str | date | None] = {
        "p.arm = {}": filters.arm,
        "a.device = {}": filters.device,
        "a.answered_at::date >= {}": filters.since,
        "a.answered_at::date <= {}": filters.until,
    }
    conditions: list[sql.Composable] = [sql.SQL("(p.id, t.number) > ({}, {})").format(*after)]
    conditions += [sql.SQL(test).format(value) for test, value in tests.items() if value]
    conditions += [sql.SQL(f"{CODEBOOK[flag].sql} = 0") for flag in filters.without]
    return sql.SQL(" AND ").join(conditions)


def _parsed(text: bytes, names: Sequence[str]) -> pa.Table:
    return pyarrow.csv.read_csv(
        io.BytesIO(text),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=schema_of(names), null_values=[""], strings_can_be_null=True
        ),
    )


def write(study_id: int, filters: Filters, path: Path, simulated: Sequence[int] = ()) -> None:
    """As Parquet or CSV, by the path's ending. Only one batch is in memory at a time."""
    schema, as_csv = schema_of(columns_of(study_id)), path.suffix == ".csv"
    with path.open("wb") as file:
        if as_csv:
            file.write(codecs.BOM_UTF8)  # without it, Excel garbles names outside ASCII
        with (pyarrow.csv.CSVWriter if as_csv else pyarrow.parquet.ParquetWriter)(
            file, schema
        ) as writer:
            for batch in batches(study_id, filters, schema.names, simulated=simulated):
                writer.write_table(_inert(batch) if as_csv else batch)


def _inert(batch: pa.Table) -> pa.Table:
    columns = [
        pc.replace_substring_regex(column, FORMULA_START, r"'\1")
        if column.type == pa.string()
        else column
        for column in batch.columns
    ]
    return pa.table(columns, schema=batch.schema)

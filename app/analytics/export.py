"""A study's answers as Arrow tables, and as a CSV or Parquet file."""

import codecs
import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from sqlalchemy.orm import Session

from app.analytics.batching import Batch, Reader
from app.analytics.codebook import described
from app.analytics.filters import Filters
from app.analytics.sources import tested
from app.analytics.study_columns import columns_of
from app.ground.database import snapshot
from app.ground.spreadsheets import FORMULA_START
from app.tables.studies import Study

ENCODERS = 2


def schema_of(names: Sequence[str]) -> pa.Schema:
    return pa.schema({name: described(name).type for name in names})


def lean_batches(
    db: Session,
    study: Study,
    filters: Filters,
    names: Sequence[str],
    after: tuple[int, int] = (0, 0),
    participants: int | None = None,
    simulated: Sequence[int] = (),
) -> Iterator[pa.Table]:
    """In order of participant and number, starting past `after`. `db` must be a snapshot.

    Texts are dictionaries, and numbers are as narrow as they came. A rehearsal names its
    `simulated` participants, who are then read in place of the real ones.
    """
    conditions = _conditions(filters)
    reader = Reader(db, study, [*names, *(name for name, _ in conditions)], simulated)
    for batch in reader.batches(filters.arm, after[0], participants):
        table = pa.table({name: batch[name] for name in names})
        kept = [test(batch[name]) for name, test in conditions]
        if any(after):
            kept.append(_past(batch, *after))
        if len(table := table.filter(reduce(pc.and_, kept)) if kept else table):
            yield table


def _conditions(filters: Filters) -> list[tuple[str, Any]]:
    labels = (
        ("device", pc.equal, filters.device),
        ("answered_on", pc.greater_equal, filters.since),
        ("answered_on", pc.less_equal, filters.until),
    )

    def holds(compare: Any, value: object, column: pa.Array) -> pa.Array:
        return tested(column, lambda distinct: compare(distinct, str(value)))

    return [(name, partial(holds, compare, value)) for name, compare, value in labels if value] + [
        (flag, pc.invert) for flag in filters.without
    ]


def _past(batch: Batch, participant: int, number: int) -> pa.Array:
    return pc.or_(
        pc.greater(batch["participant"], participant), pc.greater(batch["number"], number)
    )


def batches(
    study_id: int, filters: Filters, names: Sequence[str] = (), **options: Any
) -> Iterator[pa.Table]:
    """With the codebook's types, all as of one moment. The options are `lean_batches`'s."""
    with snapshot() as db:
        schema = schema_of(names or columns_of(db, study_id))
        for table in lean_batches(
            db, db.get_one(Study, study_id), filters, schema.names, **options
        ):
            yield table.cast(schema)


def page(study_id: int, filters: Filters, after: tuple[int, int], limit: int) -> bytes:
    tables = batches(study_id, filters, after=after, participants=max(10, limit // 8))
    found = (row for table in tables for row in table[: limit + 1].to_pylist())
    rows = list(islice(found, limit + 1))
    last = rows[limit - 1] if len(rows) > limit else None
    cursor = last and f"{last['participant']}.{last['number']}"
    return json.dumps({"trials": rows[:limit], "next_cursor": cursor}).encode()


def write(study_id: int, filters: Filters, path: Path, simulated: Sequence[int] = ()) -> None:
    """As Parquet or CSV, by the path's ending. Only a few batches are in memory at a time."""
    with snapshot() as db, path.open("wb") as file:
        study, schema = db.get_one(Study, study_id), schema_of(columns_of(db, study_id))
        tables = lean_batches(db, study, filters, schema.names, simulated=simulated)
        if path.suffix == ".csv":
            file.writelines(as_csv(schema.names, tables))
            return
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            for table in tables:
                writer.write_table(table.cast(schema))


def as_csv(names: Sequence[str], tables: Iterable[pa.Table]) -> Iterator[Any]:
    """The file's bytes, in parts."""
    yield codecs.BOM_UTF8  # without it, Excel garbles names outside ASCII
    yield _lines(schema_of(names).empty_table(), header=True)
    with ThreadPoolExecutor(ENCODERS) as encoders:
        coming: deque[Future[pa.Buffer]] = deque()
        for table in tables:
            coming.append(encoders.submit(_lines, table))
            if len(coming) > ENCODERS:
                yield coming.popleft().result()
        yield from (one.result() for one in coming)


def _lines(table: pa.Table, header: bool = False) -> pa.Buffer:
    columns = [_cells(column.combine_chunks()) for column in table.columns]
    file = pa.BufferOutputStream()
    pyarrow.csv.write_csv(
        pa.table(columns, table.column_names),
        file,
        pyarrow.csv.WriteOptions(include_header=header, batch_size=4096),
    )
    return file.getvalue()


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        inert = pc.replace_substring_regex(column.dictionary, FORMULA_START, r"'\1")
        return pa.DictionaryArray.from_arrays(column.indices, inert)
    return column.cast(pa.int8()) if column.type == pa.bool_() else column


def warm_up() -> None:
    """Arrow loads pandas when it first meets a list, and that takes longer than most exports."""
    pa.array([0])
    with snapshot() as db:
        db.get(Study, 0)

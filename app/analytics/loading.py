"""A study's answers as the data frame that the analysis reads, in little memory."""

from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa
from sqlalchemy.orm import Session

from app.analytics import export, frames
from app.analytics.filters import Filters
from app.analytics.flags import FLAG_TITLES
from app.analytics.study_columns import columns_of
from app.studies.blocks import Trials
from app.studies.service import protocol_of
from app.tables.studies import Study


def tables(
    db: Session, study: Study, filters: Filters, simulated: Sequence[int] = ()
) -> Iterator[pa.Table]:
    """With flagged answers too: the analysis leaves them out itself, and counts them."""
    unused = _never_asked(protocol_of(study).trial_blocks)
    unused |= FLAG_TITLES.keys() - excluded(study, filters)
    names = [x for x in columns_of(db, study.id) if frames.is_read(x) and x not in unused]
    for table in export.lean_batches(
        db, study, filters.keeping_flagged(), names, simulated=simulated
    ):
        counted = (
            table.filter(table["position"].is_valid()) if table["position"].null_count else table
        )
        filled = (name for name in names if counted[name].null_count < len(counted))
        if len(counted):
            yield pa.table({name: _narrowed(counted[name].combine_chunks()) for name in filled})


def _never_asked(blocks: list[Trials]) -> set[str]:
    asked = {
        ("is_fake", "said_fake"): any(one.task == "single" for one in blocks),
        ("first_correct", "advice_correct"): any(one.advice for one in blocks),
        ("click_hit", "click_chance"): any(one.locate for one in blocks),
        ("confidence",): any(one.confidence for one in blocks),
        ("shown_ms",): any(one.exposure_ms for one in blocks),
    }
    return {name for names, is_asked in asked.items() if not is_asked for name in names}


def _narrowed(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type) and len(column.dictionary) < 128:
        return column.cast(pa.dictionary(pa.int8(), pa.string()))
    return column.cast(pa.int32()) if column.type == pa.int64() else column


def frame(parts: list[pa.Table], about: frames.About) -> pd.DataFrame:
    """Empties `parts`, and lets each column go once it is converted, to spare memory."""
    nothing = export.schema_of(frames.REQUIRED).empty_table()
    table = pa.concat_tables(parts or [nothing], promote_options="permissive")
    parts.clear()
    columns = {}
    for name in sorted(table.column_names):  # whichever batch had it first
        column, table = table[name], table.drop_columns(name)
        if column.type == pa.bool_() and column.null_count:
            column = column.cast(pa.float32())
        columns[name] = column.to_pandas(use_threads=False)
    pa.default_memory_pool().release_unused()
    rows = frames.prepared(about.onto(pd.DataFrame(columns, copy=False)))
    columns.clear()
    pa.default_memory_pool().release_unused()
    return rows


def excluded(study: Study, filters: Filters) -> list[str]:
    asked = {*protocol_of(study).exclude, *filters.without}
    return [flag for flag in FLAG_TITLES if flag in asked]

"""A large table's columns as lean text, and as numbers however they are written."""

import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from app.analytics.frames import as_labels, recoded
from app.ground import spreadsheets
from app.ground.errors import Unreadable
from app.ground.spreadsheets import MISSING, PADDING, NoHeader, Table, column_name

CELLS_A_CHUNK = 2_000_000
# Python writes a gap as None, but “none” can also be the name of an arm or a tag.
NO_VALUE = "none"
YES = "true t yes y correct right hit wahr ja vrai oui verdadero sí si vero verdadeiro sim waar"
NO = "false f no n incorrect wrong miss falsch nein faux non falso não onwaar nee"
TRUTH_WORDS = dict.fromkeys([*YES.split(), "истина", "да", "是"], "1") | dict.fromkeys(
    [*NO.split(), "ложь", "нет", "否"], "0"
)
# A number by its decimal mark. The other mark may divide thousands, or India's lakhs.
WRITTEN_WITH = {
    mark: rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}]\d\d\d?)*[{other}]\d{{3}})([{mark}]\d*)?(e[-+]?\d+)?"
    for mark, other in (".,", ",.")
}

IsHeader = Callable[[set[str]], bool]
ColumnReader = Callable[[Collection[str]], "Sheet"]


@contextmanager
def open_sheet(
    path: Path, is_header: IsHeader, wanted: str
) -> Iterator[tuple[list[str], ColumnReader]]:
    """The names of a file's columns, and a function that reads the chosen ones."""
    if path.suffix.lower() == ".parquet":
        with _parquet(path, is_header, wanted) as opened:
            yield opened
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise Unreadable(f"Cannot read {path.name}: {error.strerror}.") from error
    with file, spreadsheets.open_table(file, path.name, is_header, wanted) as table:
        yield list(filter(None, table.columns)), lambda chosen: _delimited(table, chosen)


def read_sheet(path: Path, *columns: str) -> "Sheet":
    with open_sheet(path, set(columns).issubset, " + ".join(columns)) as (_, read):
        return read(columns)


class Sheet:
    """`rows` has a file's cells by line number. Text is in categories, which convert quickly."""

    def __init__(self, name: str, rows: pd.DataFrame, delimiter: str = ",") -> None:
        self.name, self.rows, self.delimiter = name, rows, delimiter

    def words(self, name: str) -> "pd.Series[Any]":
        return recoded(self.rows[name], lambda labels: labels.str.lower())

    def is_gap(self, name: str) -> "pd.Series[bool]":
        column = self.rows[name]
        return column.isna() | (_is_text(column) and self.words(name) == NO_VALUE)

    def numbers(
        self, name: str, words: dict[str, str] | None = None, *, whole: bool = False
    ) -> "pd.Series[float]":
        """`words` stand for numbers. `whole` says that 1,234 is a thousand if nothing else does."""
        column = self.rows[name]
        if not _is_text(column):
            return column.astype(float)
        text = _digits(column).replace(words or {})
        percent = text.str.endswith("%")
        text = text.str.removesuffix("%")
        if (mark := self._decimal_mark(name, text, whole)) is None:
            plain = text.str.replace("[.,]", "", regex=True)
            fits = text.str.fullmatch(WRITTEN_WITH["."]) | text.str.fullmatch(WRITTEN_WITH[","])
        else:
            plain = text.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
            fits = text.str.fullmatch(WRITTEN_WITH[mark])
        fits &= text.str.fullmatch("[-+.,]*[0-9][-+.,0-9e]*")
        self._refuse_labels(name, ~fits & (text != NO_VALUE), "is not a number")
        values = plain.where(fits).astype("float64[pyarrow]").astype(float) / (1 + 99 * percent)
        return pd.Series(np.append(values, np.nan)[column.cat.codes], column.index)

    def truths(self, name: str, words: dict[str, str] | None = None) -> "pd.Series[float]":
        try:
            values = self.numbers(name, TRUTH_WORDS | (words or {}))
        except Unreadable as error:
            raise Unreadable(f"{error} Use 1 and 0, or yes and no.") from error
        self.refuse(name, values.notna() & ~values.isin([0, 1]), "is neither 0 nor 1")
        return values

    def _decimal_mark(self, name: str, text: "pd.Series[str]", whole: bool) -> str | None:
        """As the column shows it, or else the file. None if no cell has decimals."""
        marked = text.str.contains("[.,]")
        if not marked.any():
            return None
        if mark := _mark_shown(text[marked]) or self._files_mark:
            return mark
        unclear = text.str.contains("[.,]" if self.delimiter == ";" else ",")
        if whole and (unclear.any() or not marked.all()):
            return None
        self._refuse_labels(
            name,
            unclear & text.str.fullmatch(WRITTEN_WITH["."]),
            "may be in thousands or have three decimals, and no other cell shows which. Save it "
            "without thousands separators, and with two or four decimals",
        )
        return "."

    @cached_property
    def _files_mark(self) -> str | None:
        texts = [_digits(self.rows[name]) for name in self.rows if _is_text(self.rows[name])]
        marks = {_mark_shown(text) for text in texts if text.str.fullmatch(r"[-\d.,]+").all()}
        return (marks - {None}).pop() if len(marks - {None}) == 1 else None

    def _refuse_labels(self, name: str, wrong: "pd.Series[bool]", complaint: str) -> None:
        if wrong.any():
            column = self.rows[name]
            self.refuse(name, column.isin(column.cat.categories[wrong]), complaint)

    def refuse(self, name: str, wrong: "pd.Series[bool]", complaint: str) -> None:
        if wrong.any():
            first = int(wrong.argmax())
            value = self.rows[name].iloc[first]
            shown = "" if pd.isna(value) else f" “{str(value)[:80]}”"
            raise Unreadable(f"{self.name}, line {wrong.index[first]}: {name}{shown} {complaint}.")

    def require(self, *names: str) -> None:
        for name in names:
            self.refuse(name, self.rows[name].isna(), "is empty")


def _is_text(column: "pd.Series[Any]") -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _digits(column: "pd.Series[Any]") -> "pd.Series[str]":
    """Each distinct cell, without the spaces and apostrophes that can only divide thousands."""
    text = pc.utf8_lower(pc.utf8_normalize(pa.array(column.cat.categories.astype(str)), "NFKC"))
    text = pc.replace_substring_regex(text, r"[ '’](\d{3}|%)", r"\1")
    return pd.Series(pc.replace_substring(text, "−", "-"), dtype=str)


def _mark_shown(text: "pd.Series[str]") -> str | None:
    """The decimal mark by which more of the cells are numbers."""
    lead = text.str.fullmatch(WRITTEN_WITH["."]).sum() - text.str.fullmatch(WRITTEN_WITH[","]).sum()
    return None if lead == 0 else "." if lead > 0 else ","


def _cleaned(column: "pd.Series[Any]") -> "pd.Series[Any]":
    def clean(labels: "pd.Index[str]") -> "pd.Index[str]":
        text = pc.replace_substring(pc.utf8_trim(pa.array(labels), PADDING), "\u00a0", " ")
        text = pc.replace_substring_regex(text, r"^'(\s*[-=+@])", r"\1")  # undoes `inert`
        labels = pd.Index(text, dtype=str)
        return labels.where(~labels.str.lower().isin(MISSING))

    return recoded(column, clean)


def _chunks(table: Table, kept: Collection[int]) -> Iterator[pd.DataFrame]:
    # pandas can drop surplus cells silently, so one more column than the header has catches them.
    spare = len(table.columns)
    try:
        chunks = pd.read_csv(
            table.body,
            sep=table.delimiter,
            header=None,
            names=range(spare + 1),
            index_col=False,
            dtype={at: "category" if at in kept else "S1" for at in range(spare + 1)},
            skip_blank_lines=False,
            skipinitialspace=True,
            na_filter=False,
            low_memory=False,
            chunksize=1 + CELLS_A_CHUNK // spare,
        )
        for chunk in chunks:
            if (surplus := chunk[spare].to_numpy() != b"").any():
                raise table.overfull(table.header_line + 1 + int(chunk.index[surplus.argmax()]))
            yield chunk
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise table.overfull(table.header_line + int(line[1])) from error
        raise Unreadable(f"{table.name} is cut short, or has a quote that never closes.") from error


def _delimited(table: Table, chosen: Collection[str]) -> Sheet:
    kept = {at: name for at, name in enumerate(table.columns) if name in chosen}
    parts: dict[str, list[pa.Array]] = {name: [] for name in kept.values()}
    text = pa.dictionary(pa.int32(), pa.large_string())
    with warnings.catch_warnings(action="ignore", category=pd.errors.ParserWarning):
        for chunk in _chunks(table, kept):
            for at, name in kept.items():
                parts[name].append(pa.array(chunk[at]).cast(text))
    rows = pd.DataFrame(
        {name: _cleaned(_as_series(pa.chunked_array(parts.pop(name), text))) for name in [*parts]}
    )
    rows.index += table.header_line + 1
    sheet = Sheet(table.name, rows, table.delimiter)
    # Files that were joined end to end repeat their header.
    repeated = np.ones(len(rows), bool)
    for name in rows.columns[:3]:
        repeated &= sheet.words(name).isin([name, name.replace("_", " ")]).to_numpy()
    if (unused := repeated | rows.isna().all(axis=1)).any():
        sheet.rows = pd.DataFrame({name: as_labels(rows[name][~unused]) for name in rows})
    return sheet


def _as_series(column: pa.ChunkedArray) -> "pd.Series[Any]":
    joined = column.unify_dictionaries().combine_chunks()
    codes = joined.indices.fill_null(-1).to_numpy()
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(joined.dictionary, dtype=str)))


@contextmanager
def _parquet(
    path: Path, is_header: IsHeader, wanted: str
) -> Iterator[tuple[list[str], ColumnReader]]:
    def cells(name: str) -> "pd.Series[Any]":
        column = file.read([names[name]]).column(0)
        kind = column.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            return pd.Series(column.to_numpy())
        return _cleaned(_as_series(column.cast(pa.large_string()).dictionary_encode()))

    def read(chosen: Collection[str]) -> Sheet:
        rows = pd.DataFrame({name: cells(name) for name in names if name in chosen}, copy=False)
        rows.index += 1
        return Sheet(path.name, rows)

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            names = {column_name(name): name for name in file.schema_arrow.names}
            if not is_header(set(names)):
                raise NoHeader(f"{path.name} needs the columns {wanted}.", list(names))
            yield list(names), read
    except (pa.ArrowException, OSError) as error:
        raise Unreadable(f"Cannot read {path.name} as a Parquet file: {error}") from error

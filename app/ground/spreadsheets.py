"""Tables however people save them, and text that is safe to open in a spreadsheet."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import PurePosixPath
from typing import IO, Any

import charset_normalizer
import python_calamine

from app.ground.errors import Unreadable

MAX_TITLE_LINES = 20
MAX_LINE = 1 << 20
BLOCK = 1 << 20
DELIMITERS = ",;\t| "
# Other code pages are left out: a few accented letters fit them as well as they fit this one.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "null", "\\n", "undefined", ".", "-", "–", "—"}
    | {"#n/a", "#nv", "#n/d", "#n/b", "#н/д"}  # Excel's, in several languages
    | {"#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}  # a workbook has these as gaps
)
PADDING = " \t\r\n\0\u00a0\u200b\u3000\ufeff"
FORMULA_START = r"^(\s*[-=+@]|[\t\r\n])"

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS, *JSON)
_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_DAMAGE = (
    *(OSError, EOFError, ValueError, NotImplementedError, RecursionError, csv.Error),
    *(lzma.LZMAError, zlib.error, zipfile.BadZipFile, python_calamine.CalamineError),
)


@dataclass(frozen=True)
class Table:
    """`body` is the delimited text after the header, which is line `header_line` of `name`."""

    name: str
    header_line: int
    delimiter: str
    columns: list[str]
    body: IO[str]

    def overfull(self, line: int) -> Unreadable:
        return Unreadable(
            f"{self.name}, line {line}: there are more cells than the header has. A cell that "
            f"holds “{self.delimiter}” needs quotes around it."
        )


class NoHeader(Unreadable):
    """`widest` is the line that looked most like a header."""

    def __init__(self, message: str, widest: list[str]) -> None:
        super().__init__(message)
        self.widest = widest


def column_name(heading: str) -> str:
    return "_".join(heading.strip(PADDING).lower().split())


@contextmanager
def open_table(
    file: IO[bytes], name: str, is_header: Callable[[set[str]], bool], wanted: str
) -> Iterator[Table]:
    """The one table in a file, workbook or archive that has the header. `wanted` describes it."""
    try:
        with ExitStack() as stack:
            tables, widest = [], list[str]()
            for part, text in _texts(file, name, stack):
                for table in _possible_headers(part, text):
                    if is_header(set(table.columns)):
                        tables.append(table)
                        break
                    if table.delimiter != " ":
                        widest = max(widest, list(filter(None, table.columns)), key=len)
            if not tables and not widest:
                raise Unreadable(f"{name} is empty, or holds no table.")
            if not tables:
                raise NoHeader(f"{name} needs a header line with the columns {wanted}.", widest)
            if len(tables) > 1:
                names = "; ".join(table.name for table in tables[:5])
                raise Unreadable(
                    f"{len(tables)} tables could be meant: {names}. Save the one that you want, "
                    "or all their rows, as a file of its own."
                )
            seen = set()
            for column in filter(None, tables[0].columns):
                if column in seen:
                    raise Unreadable(f"{tables[0].name} has two columns named “{column}”.")
                seen.add(column)
            yield tables[0]
    except _DAMAGE as error:
        raise Unreadable(f"Cannot read {name}: {str(error).strip().rstrip('.')}.") from error


def read_rows(content: bytes, file_name: str, *layouts: set[str]) -> dict[int, dict[str, str]]:
    """Rows by line number, without the empty ones, and without their missing cells."""

    def is_header(columns: set[str]) -> bool:
        return any(layout <= columns for layout in layouts)

    wanted = " or ".join(" + ".join(sorted(layout)) for layout in layouts)
    with open_table(io.BytesIO(content), file_name, is_header, wanted) as table:
        reader = csv.reader(table.body, delimiter=table.delimiter, skipinitialspace=True)
        rows = {}
        for cells in reader:
            line = table.header_line + reader.line_num
            cells = [cell.strip(PADDING).replace("\u00a0", " ") for cell in cells]
            if any(cells[len(table.columns) :]):
                raise table.overfull(line)
            named = zip(table.columns, cells, strict=False)
            row = {name: cell for name, cell in named if name and cell.lower() not in MISSING}
            # Files that were joined end to end repeat their header.
            if any(column_name(cell) != name for name, cell in row.items()):
                rows[line] = row
        return rows


def _possible_headers(name: str, text: IO[str]) -> Iterator[Table]:
    lines = iter(lambda: text.readline(MAX_LINE), "")
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES + 1), 1):
        for delimiter in DELIMITERS:
            # A title such as “One file an object” is no header, though spaces can divide one.
            if delimiter == " " and re.search("[,;\t|]", line):
                continue
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            yield Table(name, number, delimiter, list(map(column_name, cells)), text)


def _texts(file: IO[bytes], name: str, stack: ExitStack) -> Iterator[tuple[str, IO[str]]]:
    """Every table that a file holds, each as delimited text."""
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(file))
        for member in archive.infolist():
            path = PurePosixPath(member.filename)
            hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
            if path.suffix.lower() in SUFFIXES and not hidden:
                if member.flag_bits & 1:
                    raise Unreadable(f"{name} has a password. Unpack it first.")
                inner = stack.enter_context(archive.open(member))
                yield from _texts(inner, f"{name}/{path}", stack)
    elif suffix in _COMPRESSED:
        inner = stack.enter_context(_COMPRESSED[suffix](file))
        yield from _texts(inner, name[: -len(suffix)], stack)
    elif suffix in WORKBOOKS:
        book = stack.enter_context(python_calamine.load_workbook(file))
        for sheet in book.sheets_metadata:
            if sheet.typ == python_calamine.SheetTypeEnum.WorkSheet:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                yield f"{name}, sheet “{sheet.name}”", _as_text(rows)
    elif suffix in JSON:
        records = list(_records(decoded(file, name).read()))
        keys = list({key: None for record in records for key in record})
        yield name, _as_text([keys, *([record.get(key) for key in keys] for record in records)])
    else:
        yield name, decoded(file, name)


def decoded(file: IO[bytes], name: str) -> IO[str]:
    # A file can be too large for memory, and only a block that is not ASCII tells anything.
    blocks = iter(lambda: file.read(BLOCK), b"")
    sample = bytearray(next(filterfalse(bytes.isascii, blocks), b""))
    while not sample[-1:].isascii() and (rest_of_letter := file.read(4)):
        sample += rest_of_letter
    file.seek(0)
    # A table is no prose, so it is not probed for language: the first encoding that fits wins.
    found = charset_normalizer.from_bytes(
        bytes(sample), steps=1, chunk_size=0, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None:
        raise Unreadable(f"{name} is not Unicode or Western text. Save it as “CSV UTF-8”.")
    return io.TextIOWrapper(file, found.encoding.replace("utf_8", "utf_8_sig"))


def _records(text: str) -> Iterator[dict[str, Any]]:
    """The objects in JSON arrays, of which a file may have several, as one for each person."""

    def within(value: Any) -> Iterator[dict[str, Any]]:
        if isinstance(value, list):
            for item in value:
                yield from within(item)
        elif isinstance(value, dict):
            # jsPsych's data, if stringified whole, is {"trials": [...]}.
            yield from within(value["trials"]) if value.keys() == {"trials"} else [value]

    decoder, start, end = json.JSONDecoder(), re.compile(r"\S"), 0
    while more := start.search(text, end):
        value, end = decoder.raw_decode(text, more.start())
        yield from within(value)


def _as_text(rows: Iterable[Iterable[Any]]) -> IO[str]:
    text = io.TextIOWrapper(io.BytesIO(), "utf-8", errors="replace")
    csv.writer(text, lineterminator="\n").writerows(map(_as_cell, row) for row in rows)
    text.seek(0)
    return text


def _as_cell(value: Any) -> Any:
    if isinstance(value, float):
        if value.is_integer():
            return int(value)
        # A fourth decimal shows that 1.234 is not a thousand and more.
        return re.sub(r"\.\d{3}$", r"\g<0>0", str(value))
    return " ".join(value.splitlines()) if isinstance(value, str) else value


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return re.sub(FORMULA_START, r"'\1", text)

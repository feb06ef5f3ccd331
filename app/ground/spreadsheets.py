"""CSV files as spreadsheets save them, and text that is safe to open in one."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from app.ground.errors import Unreadable

ENCODING = "utf-8-sig"
NOT_UTF8 = "is not UTF-8 text. In a spreadsheet, save it as “CSV UTF-8”."
MAX_TITLE_LINES = 20
FORMULA_START = r"^(\s*[-=+@]|[\t\r\n])"


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def find_header(lines: Iterable[str], file_name: str, *layouts: set[str]) -> Header:
    """The first line that has every column of one layout, whatever its case and delimiter."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            names = ["_".join(cell.lower().split()) for cell in cells]
            for layout in layouts:
                if layout <= set(names):
                    if twice := [name for name in names if name and names.count(name) > 1]:
                        raise Unreadable(f"{file_name} has two columns named “{twice[0]}”.")
                    return Header(number, delimiter, names)
    wanted = " or ".join(" + ".join(sorted(layout)) for layout in layouts)
    raise Unreadable(f"{file_name} needs a header line with the columns {wanted}.")


def read_rows(content: bytes, file_name: str, *layouts: set[str]) -> dict[int, dict[str, str]]:
    """Rows by line number, without the empty ones, and without their empty cells."""
    try:
        lines = io.StringIO(content.decode(ENCODING), newline=None)
        header = find_header(lines, file_name, *layouts)
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
        rows = {}
        for cells in reader:
            named = zip(header.names, map(str.strip, cells), strict=False)
            if row := {name: cell for name, cell in named if cell}:
                rows[header.line + reader.line_num] = row
        return rows
    except UnicodeDecodeError as error:
        raise Unreadable(f"{file_name} {NOT_UTF8}") from error
    except csv.Error as error:
        raise Unreadable(f"{file_name} is not a CSV file: {error}.") from error


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return re.sub(FORMULA_START, r"'\1", text)

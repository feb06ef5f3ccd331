"""One table, and the formats that it downloads in."""

import re
from dataclasses import dataclass, field

import pandas as pd

from app.ground.spreadsheets import inert
from app.reports import latex


@dataclass(frozen=True)
class Table:
    """`rows` is the table as it is printed; `data` has the same results tidy and unrounded."""

    title: str
    header: list[str]
    rows: list[list[str]]
    data: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    def csv(self) -> str:
        safe = self.data.map(lambda cell: inert(cell) if isinstance(cell, str) else cell)
        return str(safe.to_csv(index=False, lineterminator="\n"))

    def markdown(self) -> str:
        def text(cell: str) -> str:
            return re.sub(r"([\\|*_<>\[\]`&])", r"\\\1", " ".join(cell.split()))

        rule = [":--", *["--:"] * (len(self.header) - 1)]
        grid = [[text(cell) for cell in row] for row in (self.header, *self.rows)]
        lines = [f"| {' | '.join(row)} |" for row in (grid[0], rule, *grid[1:])]
        return (
            "\n\n".join([f"**{text(self.title)}**", "\n".join(lines), *map(text, self.notes)])
            + "\n"
        )

    def latex(self) -> str:
        return latex.table(self.title, self.header, self.rows, self.notes)


FORMATS = {"csv": Table.csv, "md": Table.markdown, "tex": Table.latex}
NOTHING = "–"


def decimal(value: float | None, digits: int = 4) -> str:
    return NOTHING if value is None or pd.isna(value) else f"{value:z,.{digits}f}".replace("-", "−")

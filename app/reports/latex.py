"""Tables as LaTeX that needs only booktabs, compiles with any engine and fits an article's page."""

import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from anyascii import anyascii

# The article class's text block, in points and in lines of \footnotesize.
PAGE_WIDTH, PAGE_LINES = 345, 54
COLUMN_GAP = 8
WIDEST_CELLS = (300, 150, 120, 95, 75)
LONGEST_WORD = 20

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho - sigma"
_GREEK += " tau upsilon phi chi psi omega"
_MATH = {chr(ord("α") + at): name for at, name in enumerate(_GREEK.split()) if name != "-"}
_MATH |= {char.upper(): _MATH[char].title() for char in "γδθλξπσφψω"}
_MATH |= {"≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "±": "pm", "×": "times", "µ": "mu"}
_MATH |= {"→": "rightarrow", "←": "leftarrow", "∞": "infty", "√": "surd", "·": "cdot"}
_SYMBOLS = (
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"$\\{name}$" for char, name in _MATH.items()}
    | {char: f"${char}$" for char in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"[": "{[}", "*": "{*}"}  # after a row's end, these would be its options
    | {"²": "$^2$", "³": "$^3$", "−": "$-$", "′": "$'$", "°": r"$^\circ$", "†": r"$\dagger$"}
    | {"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}"}
)
# Letters with one of these accents, and these few others, are in TeX's own fonts.
_PLAIN_LETTER = re.compile("[ -~ßæÆøØœŒłŁ]|[a-zA-Z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_GREEK_WORD = re.compile("([\u0386-\u03ce]{3,})")
_OTHER_SCRIPTS = [
    r"% Other scripts are spelled in Latin letters where the font lacks them. If a package",
    r"% supplies them, put \newcommand\nonlatin[3]{#2} in your preamble.",
    r"\providecommand\nonlatin[3]"
    r"{\ifnum0\ifdefined\Umathchar\iffontchar\font#1 1\fi\fi>0 #2\else#3\fi}",
]

Cell = list[str]  # its lines
Row = list[Cell]


def table(title: str, header: list[str], rows: list[list[str]], notes: list[str]) -> str:
    """What is too wide goes into panels, one under another, and what is too long continues."""
    title = re.sub(r"^Table \d+\w?[.,:]\s*", "", title)  # LaTeX numbers it
    note = " ".join(notes)
    room = PAGE_LINES - 2 * math.ceil(1.3 * _width(title) / PAGE_WIDTH + 1)
    blocks = [
        (_height([head, *part]) + 2, _tabular(head, part))
        for head, *body in _panels(_wrapped([header, *rows]))
        for part in _parts(body, room - _height([head]) - 2)
    ]
    if note:
        height = math.ceil(1.1 * _width(note) / PAGE_WIDTH)
        blocks.append((height, [rf"\parbox{{\linewidth}}{{\raggedright {_prose(note)}}}"]))

    def opening(caption: str) -> list[str]:
        size = rf"\footnotesize\setlength\tabcolsep{{{COLUMN_GAP // 2}pt}}"
        return [r"\begin{table}[htbp]\centering", caption + r"\par\smallskip", size]

    lines, used = opening(rf"\caption{{{_prose(title)}}}"), 0
    for height, block in blocks:
        if used and used + height > room:
            lines += [r"\end{table}", *opening(r"Table~\thetable, continued")]
            used = 0
        lines += block
        used += height
    lines.append(r"\end{table}")
    if any(r"\nonlatin" in line for line in lines):
        lines = _OTHER_SCRIPTS + lines
    return "\n".join([r"% Needs \usepackage{booktabs}", *lines, ""])


def _escaped(text: str) -> str:
    def is_plain(char: str) -> bool:
        is_letter = char < "\u0180" and _PLAIN_LETTER.fullmatch(unicodedata.normalize("NFD", char))
        return char in _SYMBOLS or bool(is_letter)

    def plain(run: str) -> str:
        return run.translate(str.maketrans(_SYMBOLS))

    def other(run: str) -> str:
        return rf"\nonlatin{{{ord(run[0])}}}{{{run}}}{{{plain(anyascii(run))}}}"

    pieces = []
    # A Greek letter alone is a symbol, and several together are a word.
    for at, piece in enumerate(_GREEK_WORD.split(text)):
        for is_ours, run in [(False, piece)] if at % 2 else groupby(piece, is_plain):
            pieces.append((plain if is_ours else other)("".join(run)))
    return "".join(pieces)


def _one_line(text: str) -> str:
    words = unicodedata.normalize("NFC", text).split()
    return "".join(filter(str.isprintable, " ".join(words)))


def _prose(text: str) -> str:
    """A very long word, such as a file's name or a Chinese sentence, may break anywhere."""

    def breakable(word: str) -> str:
        size = len(word) if len(anyascii(word)) <= LONGEST_WORD else LONGEST_WORD // 4
        pieces = (_escaped(word[at : at + size]) for at in range(0, len(word), size))
        return r"\hspace{0pt plus 1pt}".join(pieces)

    return " ".join(map(breakable, _one_line(text).split()))


def _width(text: str) -> float:
    """In points of Computer Modern at \\footnotesize, erring on the wide side."""

    def of(char: str) -> float:
        if char in _SYMBOLS and char not in "*[_–":
            return 8.5 if char in "—…→←∞" else 7.1
        if not char.isascii():
            return max(8.0 if char > "\u2e7f" else 4.25, _width(anyascii(char)))
        if char in " .,:;!'()[]iljft":
            return 3.3
        if char in "mMW":
            return 8.8
        return 6.7 if char.isupper() or char in "w+=@" else 4.75 if char.isalpha() else 4.25

    return sum(map(of, text))


def _lines(text: str, limit: float) -> Cell:
    lines = [""]
    for word in re.findall(r" ?\S+", text):
        for piece in [word] if _width(word.strip()) <= limit else word:
            if lines[-1] and _width(lines[-1] + piece) > limit:
                lines.append("")
            lines[-1] = (lines[-1] + piece).lstrip()
    return lines


def _wrapped(grid: list[list[str]]) -> list[Row]:
    """Cells are broken into lines no more than fitting the page requires."""
    header, *rows = ([_one_line(cell) for cell in row] for row in grid)
    wrapped = [[[cell] for cell in row] for row in (header, *rows)]
    for limit in WIDEST_CELLS:
        if sum(_column_widths(wrapped)) <= PAGE_WIDTH + COLUMN_GAP:
            break
        body = [[_lines(cell, limit) for cell in row] for row in rows]
        words = [cell.split() or [""] for cell in header]
        needed = _column_widths([words, *body])
        head = [
            _lines(cell, min(width - COLUMN_GAP + 0.1, limit))
            for cell, width in zip(header, needed, strict=True)
        ]
        wrapped = [head, *body]
    return wrapped


def _column_widths(rows: list[Row]) -> list[float]:
    columns = zip(*rows, strict=True)
    return [COLUMN_GAP + max(_width(line) for cell in cells for line in cell) for cells in columns]


def _panels(rows: list[Row]) -> list[list[Row]]:
    """As many columns as fit in each, after the first, which names the rows."""
    widths, panels = _column_widths(rows), [[0]]
    for column in range(1, len(widths)):
        if sum(widths[at] for at in (*panels[-1], column)) > PAGE_WIDTH + COLUMN_GAP:
            panels.append([0])
        panels[-1].append(column)
    return [[[row[at] for at in panel] for row in rows] for panel in panels]


def _height(rows: list[Row]) -> int:
    return sum(max(map(len, row)) for row in rows)


def _parts(rows: list[Row], room: int) -> Iterator[list[Row]]:
    part: list[Row] = []
    for at, row in enumerate(rows):
        # A row without a name, such as one of standard errors, stays with the row above it.
        belongs = [below for below in rows[at + 1 : at + 2] if below[0] == [""] != row[0]]
        if part and _height([*part, row, *belongs]) > room:
            yield part
            part = []
        part.append(row)
    yield part


def _tabular(head: Row, rows: list[Row]) -> list[str]:
    sides = "l" + "r" * (len(head) - 1)

    def line(row: Row, anchor: str = "t") -> str:
        def cell(lines: Cell, side: str) -> str:
            text = r"\\".join(map(_escaped, lines))
            stacked = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
            return stacked if len(lines) > 1 else text

        return " & ".join(map(cell, row, sides)) + r" \\"

    return [
        rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
        *(r"\toprule", line(head, "b"), r"\midrule", *map(line, rows), r"\bottomrule"),
        r"\end{tabular}\par\smallskip",
    ]

"""What pdflatex needs of a table, checked without TeX."""

import re

import pytest

from app.reports import latex


def tabulars(source):
    """The rows of each outer tabular, as lists of cells."""
    bodies = re.findall(r"\\toprule\n(.*?)\\bottomrule", source, re.S)
    return [
        [row[:-3].split(" & ") for row in body.splitlines() if row != r"\midrule"]
        for body in bodies
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("α ≥ 0.5, d′", r"$\alpha$ $\geq$ 0.5, d$'$"),
        ("Müller 50%_{b}", r"Müller 50\%\_\{b\}"),
        ("对照", r"\nonlatin{23545}{对照}{DuiZhao}"),
        ("Έλεγχος", r"\nonlatin{904}{Έλεγχος}{Elegchos}"),
        ("[a]\x1b\n*", "{[}a] {*}"),
    ],
)
def test_any_text_is_written_so_that_it_compiles(text, expected):
    source = latex.table(text, ["Arm"], [[text]], [text])
    assert source.count(expected) == 3
    assert (r"\providecommand\nonlatin" in source) == ("nonlatin" in expected)


def test_latex_alone_numbers_the_caption():
    assert r"\caption{Accuracy}" in latex.table("Table 1. Accuracy", ["a"], [["1"]], [])


def test_a_wide_table_goes_into_panels_that_each_name_the_rows():
    values = [f"0.{n:04}***" for n in range(20)]
    panels = tabulars(latex.table("Wide", ["", *"ABCDEFGHIJKLMNOPQRST"], [["Slope", *values]], []))
    assert len(panels) > 2 and {panel[1][0] for panel in panels} == {"Slope"}
    assert [cell.replace("{*}", "*") for panel in panels for cell in panel[1][1:]] == values


def test_a_long_table_continues_and_keeps_errors_with_their_estimates():
    rows = [row for n in range(60) for row in ([f"term {n}", "0.5"], ["", "(0.1)"])]
    source = latex.table("Long", ["", "Estimate"], rows, [])
    pages = tabulars(source)
    assert [row for page in pages for row in page[1:]] == rows
    assert all(len(page) < latex.PAGE_LINES and page[1][0] for page in pages)
    assert source.count(r"\caption") == 1 and source.count("continued") == len(pages) - 1

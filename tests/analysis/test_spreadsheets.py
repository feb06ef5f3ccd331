"""A manifest and a file of trials each read the same however they are saved."""

import csv
import gzip
import io
import json
import zipfile
from xml.sax.saxutils import escape

import pandas as pd
import pytest

from app.analytics.frames import About, prepared
from app.analytics.reading import read_trials
from app.ground import spreadsheets
from app.ground.errors import Unreadable
from app.ground.spreadsheets import read_rows

MANIFEST = [
    ["file", "object", "credit"],
    ["café.jpg", "traffic light", "Müller, J."],
    ["niño.png", "dog", ""],
]
TRIALS = [
    ["study", "kind", "participant", "picture", "position", "correct", "elapsed_seconds", "arm"],
    ["s", "erasure", "Zoë", "café.jpg", 1, 1, 0.5, "none"],
    ["s", "control", "Zoë", "b.jpg", 3, 0, 1234, "none"],
    ["s", "erasure", "Ann", "b.jpg", 1, 1, 5.619, ""],
]


def text(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(**sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def rows(sheet):
        return "".join(f"<row>{''.join(map(cell, row))}</row>" for row in sheet)

    def relations(kind, **targets):
        kind = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
        links = (f'<Relationship Id="{k}" Type="{kind}" Target="{v}"/>' for k, v in targets.items())
        return f"<Relationships>{''.join(links)}</Relationships>"

    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    paths = {name: f"worksheets/{name}.xml" for name in sheets}
    return zipped(
        {
            "_rels/.rels": relations("officeDocument", book="xl/workbook.xml"),
            "xl/workbook.xml": f"<workbook><sheets>{listed}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": relations("worksheet", **paths),
        }
        | {
            f"xl/{paths[name]}": f"<worksheet><sheetData>{rows(sheet)}</sheetData></worksheet>"
            for name, sheet in sheets.items()
        }
    )


def untidy(rows):
    header = [f" {name.upper().replace('_', ' ')} " for name in rows[0]]
    return [["My file, object and picture"], [], header, rows[1], ["", ""], header, *rows[2:], []]


def gaps_as(word, rows):
    return [[word if cell == "" else cell for cell in row] for row in rows]


SAVED = {
    "windows.csv": lambda rows: text(rows, delimiter=";").encode("cp1252"),
    "unicode.txt": lambda rows: text(rows, delimiter="\t").encode("utf-16"),
    "untidy.csv": lambda rows: text(untidy(rows), lineterminator="\r").encode("utf-8-sig"),
    "r.txt": lambda rows: text(gaps_as("NA", rows), delimiter=" ").encode(),
    "sql.csv.gz": lambda rows: gzip.compress(text(gaps_as("NULL", rows), delimiter="|").encode()),
    "book.xlsx": lambda rows: workbook(Notes=[["Read me"]], Data=untidy(gaps_as("#N/A", rows))),
    "mac.zip": lambda rows: zipped(
        {"a/t.csv": text(rows), "__MACOSX/a/._t.csv": text(rows), "a/README.txt": "Our data"}
    ),
    "list.json": lambda rows: json.dumps(
        [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    ).encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return prepared(read_trials(tmp_path / name))

    return read


@pytest.mark.parametrize("name", SAVED)
def test_a_manifest_reads_the_same(name):
    assert list(read_rows(SAVED[name](MANIFEST), name, {"file", "object"}).values()) == [
        {"file": "café.jpg", "object": "traffic light", "credit": "Müller, J."},
        {"file": "niño.png", "object": "dog"},
    ]


@pytest.mark.parametrize("name", SAVED)
def test_trials_read_the_same(read, name):
    trials = read(SAVED[name](TRIALS), name)
    pd.testing.assert_frame_equal(trials, read(text(TRIALS)))
    assert list(trials["elapsed_seconds"]) == [0.5, 1234, 5.619]
    assert list(trials["position"]) == [1, 3, 1] and trials["picture"][0] == "café.jpg"


def test_parquet_with_numbers_as_text_reads_the_same(read):
    rows = pd.DataFrame(gaps_as("NA", TRIALS[1:]), columns=map(str.title, TRIALS[0])).astype(str)
    pd.testing.assert_frame_equal(read(rows.to_parquet(), "t.parquet"), read(text(TRIALS)))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["Müller", "à côté", "Größe", "“Åsa” – €5"])
def test_a_late_accent_is_read_wherever_a_block_ends(monkeypatch, encoding, name):
    monkeypatch.setattr(spreadsheets, "BLOCK", 16)
    for padding in range(16):
        content = f"file\n{'a' * (40 + padding)}\n{name}\n".encode(encoding)
        assert read_rows(content, "m.csv", {"file"})[3] == {"file": name}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.zip", zipped({"a.csv": text(TRIALS), "b.csv": text(TRIALS)}), "a.csv; t.zip/b.csv"),
        ("t.xlsx", workbook(Pilot=TRIALS, Main=TRIALS), "“Pilot”.*“Main”"),
        ("t.xlsx", workbook(Main=TRIALS)[:200], "Cannot read t.xlsx"),
        ("t.csv.gz", gzip.compress(text(TRIALS).encode())[:-20], "Cannot read t.csv.gz"),
        ("t.parquet", b"PAR1", "as a Parquet file"),
        ("t.csv", "", "is empty"),
        ("t.csv", text(TRIALS[:1]), "no row with both"),
        ("t.csv", text(TRIALS).replace("5.619,", "5,619,x"), "line 4: there are more cells"),
        ("t.csv", text(TRIALS).replace("5.619,", "5,6,1,9"), "line 4: there are more cells"),
        ("t.csv", text(TRIALS).replace("Ann", '"Ann'), "quote that never closes"),
        ("t.csv", text([*TRIALS, TRIALS[1]]), "line 5: position “1” is this participant's twice"),
        ("t.csv", text(TRIALS).replace(",3,0,", ",3,2,"), "line 3: correct “2” is neither"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value[:12],
)
def test_a_refusal_names_the_cause(read, name, content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content, name)


def with_column(name, *cells):
    at = TRIALS[0].index(name)
    rows = zip(TRIALS[1:], cells, strict=True)
    return [TRIALS[0], *([*row[:at], cell, *row[at + 1 :]] for row, cell in rows)]


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "null", "#N/A", "None", "."])
@pytest.mark.parametrize("name", ["picture", "correct"])
def test_a_row_with_a_gap_is_left_out_and_counted(read, name, gap):
    rows = with_column(name, 1, gap, 0)
    trials = read(text(rows))
    pd.testing.assert_frame_equal(trials, read(text([*rows[:2], rows[3]])))
    assert About.of(trials).notes == ["Rows left out for having no answer or no picture: 1."]


@pytest.mark.parametrize("words", ["yes No Y", "WAHR FALSCH WAHR", "ИСТИНА ЛОЖЬ 1,0", "T F TRUE"])
def test_truth_in_words(read, words):
    assert list(read(text(with_column("correct", *words.split())))["correct"]) == [1, 0, 1]


@pytest.mark.parametrize(
    "cells",
    [
        ("0.5", "1,234", "5.619"),
        ("0,5", "1.234", "5,619"),
        ("0,500", "1\u202f234", "5,619"),
        (".5", "1'234.00", "５.６１９"),
        ("5E-01", "1,234.0", "5.619"),
    ],
)
def test_numbers_as_each_country_writes_them(read, cells):
    trials = read(text(with_column("elapsed_seconds", *cells)))
    assert list(trials["elapsed_seconds"]) == [0.5, 1234, 5.619]


def test_a_comma_before_three_digits_is_read_as_the_file_shows_and_never_guessed(read):
    rows = with_column("elapsed_seconds", "0", "1,234", "79")
    with pytest.raises(Unreadable, match="line 3: elapsed_seconds “1,234” may be in thousands"):
        read(text(rows))
    for share, seconds in (("0.25", 1234), ("0,25", 1.234)):
        shown = [[*rows[0], "mask_share"], *([*row, share] for row in rows[1:])]
        assert read(text(shown))["elapsed_seconds"][1] == seconds


def test_an_arm_that_the_export_made_inert_has_its_name_again(read):
    arms = ["-5 s", "对照", "Control"]
    assert list(read(text(with_column("arm", *map(spreadsheets.inert, arms))))["arm"]) == arms

"""Reads trials from disk: a study's export, or a folder laid out as the 2019 release is."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow.parquet

from app.analytics import frames
from app.ground.errors import Unreadable
from app.ground.spreadsheets import ENCODING, NOT_UTF8, Header, find_header

TRUTHS = {"true": "1", "false": "0"}


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


@contextmanager
def _opened(path: Path) -> Iterator[IO[str]]:
    try:
        if path.suffix.lower() == ".zip":
            with (
                zipfile.ZipFile(path) as archive,
                archive.open(min(archive.namelist(), key=len)) as member,
            ):
                yield io.TextIOWrapper(member, ENCODING)
        else:
            with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=ENCODING) as file:
                yield file
    except UnicodeDecodeError as error:
        raise Unreadable(f"{path.name} {NOT_UTF8}") from error
    except (OSError, EOFError, ValueError, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise Unreadable(f"Cannot read {path.name}: {error}") from error


def header_of(path: Path, *layouts: Collection[str]) -> Header:
    with _opened(path) as file:
        return find_header(file, path.name, *map(set, layouts))


class Sheet:
    """A CSV file's wanted columns as categories of trimmed text, which is lean and
    quick to convert."""

    def __init__(
        self, path: Path, required: Collection[str], optional: Collection[str] = ()
    ) -> None:
        self.name = path.name
        with _opened(path) as file:
            header = find_header(file, path.name, set(required))
            wanted = {i: n for i, n in enumerate(header.names) if n in {*required, *optional}}
            rows = pd.read_csv(
                file,
                sep=header.delimiter,
                header=None,
                names=range(len(header.names)),
                usecols=list(wanted),
                index_col=False,
                dtype="category",
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
            )
        rows = pd.DataFrame({name: _recoded(rows[i], _trimmed) for i, name in wanted.items()})
        rows.index += header.line + 1
        self.rows = rows.dropna(how="all")

    def words(self, name: str) -> "pd.Series[Any]":
        return _recoded(self.rows[name], lambda labels: labels.str.lower())

    def numbers(self, name: str) -> "pd.Series[float]":
        """No column here reaches a thousand with a fraction, so a comma is a decimal one."""
        column = self.rows[name]
        text = pd.Series(column.cat.categories, dtype=str).str.lower().replace(TRUTHS)
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
        wrong = values.isna() & ~text.isin(["na", "n/a", "nan", "null", "#n/a"])
        self.refuse(name, column.isin(column.cat.categories[wrong]), "is not a number")
        return pd.Series(values.astype(float).reindex(column.cat.codes).to_numpy(), column.index)

    def refuse(self, name: str, wrong: "pd.Series[bool]", complaint: str) -> None:
        if wrong.any():
            line = wrong.idxmax()
            value = self.rows[name].loc[line]
            shown = "" if pd.isna(value) else f" “{str(value)[:80]}”"
            raise Unreadable(f"{self.name}, line {line}: {name}{shown} {complaint}.")

    def require(self, *names: str) -> None:
        for name in names:
            self.refuse(name, self.rows[name].isna(), "is empty")


def _trimmed(labels: "pd.Index[str]") -> "pd.Index[str]":
    stripped = labels.str.strip()
    return stripped.where(stripped != "")


def _recoded(column: "pd.Series[Any]", change: Any) -> "pd.Series[Any]":
    """Change each distinct label once, merging those that become equal."""
    codes, labels = pd.factorize(change(column.cat.categories.astype(str)))
    merged = np.append(codes, -1)[column.cat.codes]
    return pd.Series(pd.Categorical.from_codes(merged, labels), column.index)


def read_export(path: Path) -> pd.DataFrame:
    if path.suffix.lower() == ".parquet":
        try:
            present = [
                name for name in pyarrow.parquet.read_schema(path).names if name in frames.COLUMNS
            ]
        except pyarrow.ArrowException as error:
            raise Unreadable(f"{path.name} is not a Parquet file, or is incomplete.") from error
        return pyarrow.parquet.read_table(path, columns=present).to_pandas(
            strings_to_categorical=True
        )
    sheet = Sheet(path, frames.REQUIRED, frames.COLUMNS)
    sheet.require("participant", "picture", "correct")
    rows = sheet.rows.copy()
    for name in rows.columns.intersection(["position", *frames.TRUTHS, *frames.NUMBERS]):
        rows[name] = sheet.numbers(name)
    for name in rows.columns.intersection(["study", "object_class", *frames.KNOWN_LABELS]):
        rows[name] = sheet.words(name)
    return rows

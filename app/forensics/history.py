"""The searchable record of scored uploads."""

import csv
import io
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import Select, select
from sqlalchemy.orm import Session, contains_eager

from app.forensics.stats.calibration import Reading, Verdict, cells_of, csv_columns
from app.ground.errors import NotFound
from app.ground.spreadsheets import inert
from app.tables.forensics import Scan, ScannedPicture

PAGE_SIZE = 36


class Search(BaseModel):
    q: str = Field(default="", max_length=200, pattern=r"^[^\x00]*$")
    verdict: Annotated[Verdict | None, BeforeValidator(lambda value: value or None)] = None
    scan: int | None = Field(default=None, ge=1, lt=2**31)
    page: int = Field(default=1, ge=1, le=100_000)


def _matching(search: Search) -> Select[Any]:
    rows = select(ScannedPicture).join(Scan).where(Scan.purpose == "pictures")
    if search.q.strip():
        rows = rows.where(ScannedPicture.name.icontains(search.q.strip(), autoescape=True))
    if search.verdict:
        rows = rows.where(ScannedPicture.reading["verdict"].astext == search.verdict)
    if search.scan:
        rows = rows.where(Scan.id == search.scan)
    rows = rows.options(contains_eager(ScannedPicture.scan))
    return rows.order_by(ScannedPicture.scan_id.desc(), ScannedPicture.id)


def page_of(db: Session, search: Search) -> list[ScannedPicture]:
    """One more than a page, if there is more."""
    rows = _matching(search).offset((search.page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1)
    return list(db.scalars(rows))


def one(db: Session, picture_id: int) -> ScannedPicture:
    found: ScannedPicture | None = db.scalar(
        _matching(Search()).where(ScannedPicture.id == picture_id)
    )
    if found is None:
        raise NotFound("There is no such picture. It may have been deleted.")
    return found


def as_csv(db: Session, search: Search) -> str:
    rows = [
        {"scored_at": picture.scan.created_at.isoformat(timespec="seconds")}
        | (
            {"file": inert(picture.name), "problem": picture.error}
            if picture.error
            else cells_of(picture.name, Reading.model_validate(picture.reading))
        )
        for picture in db.scalars(_matching(search).where(ScannedPicture.done))
    ]
    file = io.StringIO()
    columns = ["scored_at", *csv_columns(name for row in rows for name in list(row)[1:])]
    writer = csv.DictWriter(file, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()

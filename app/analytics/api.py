"""The read-only research API."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from app.accounts.access import token_holder
from app.analytics import service
from app.analytics.codebook import CODEBOOK
from app.analytics.filters import Filters
from app.analytics.kinds import Analyse, AnalyseWithMixedModel
from app.studies.service import everything
from app.web.pages import Slug
from app.web.transactions import Db

router = APIRouter(prefix="/api/v1", tags=["Research"], dependencies=[Depends(token_holder)])


class StudySummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    slug: str
    title: str
    state: str
    is_demo: bool
    arms: list[str]
    trials: int | None
    with_replacement: bool
    control_share: float
    attention_every: int | None
    opened_at: datetime | None
    closed_at: datetime | None


class Paging(Filters):
    cursor: str = Field(
        "0.0", pattern=r"^[0-9]{1,9}\.[0-9]{1,9}$", description="`next_cursor` of the page before"
    )
    limit: int = Field(1000, ge=1, le=10_000)


@router.get("/studies")
def studies(db: Db) -> list[StudySummary]:
    """Every study, with its design."""
    return [StudySummary.model_validate(study) for study in everything(db)]


@router.get("/codebook")
def codebook() -> dict[str, str]:
    """What each field of a trial means."""
    return {name: column.meaning for name, column in CODEBOOK.items()}


@router.get("/studies/{slug}/trials")
async def trials(slug: Slug, paging: Annotated[Paging, Query()]) -> Response:
    """`trials` in order of participant and number, and `next_cursor`, which is null on
    the last page."""
    study, after = await service.study_named(slug), tuple(map(int, paging.cursor.split(".")))
    filters = Filters.model_validate(paging.model_dump())
    page = await service.task("page_of_trials", study.id, filters, after, paging.limit)
    return Response(page, media_type="application/json")


@router.get("/studies/{slug}/trials.{suffix}", response_class=Response)
async def export(
    slug: Slug, suffix: Literal["csv", "parquet"], filters: Annotated[Filters, Query()]
) -> Response:
    """All trials in one file, as of one moment."""
    return await service.export(await service.study_named(slug), filters, suffix)


@router.get("/studies/{slug}/results")
async def results(slug: Slug, filters: Annotated[Filters, Query()]) -> Response:
    """The analysis, as `deepangel analyze --json` prints it."""
    return await _as_json(Analyse, slug, filters)


@router.get("/studies/{slug}/results/mixed")
async def with_mixed_model(slug: Slug, filters: Annotated[Filters, Query()]) -> Response:
    """The same with the mixed model, which can take minutes."""
    return await _as_json(AnalyseWithMixedModel, slug, filters)


async def _as_json(kind: type[Analyse], slug: str, filters: Filters) -> Response:
    study = await service.study_named(slug)
    content = await service.current_file(kind(study_id=study.id, filters=filters), "results.json")
    return Response(content, media_type="application/json")

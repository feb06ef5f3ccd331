"""The read-only research API."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from app.accounts.access import token_holder
from app.analytics import service
from app.analytics.codebook import CODEBOOK
from app.analytics.filters import Filters
from app.analytics.kinds import Analyse, AnalyseWithMixedModel
from app.studies.service import everything, protocol_of
from app.tables.studies import Study
from app.web.pages import Slug
from app.web.transactions import Db

router = APIRouter(prefix="/api/v1", tags=["Research"], dependencies=[Depends(token_holder)])


class StudySummary(BaseModel):
    slug: str
    title: str
    state: str
    is_demo: bool
    arms: list[str]
    trials: int | None
    protocol: dict[str, Any] = Field(description="As in its file, without completion codes")
    opened_at: datetime | None
    closed_at: datetime | None


class Paging(Filters):
    cursor: str = Field(
        "0.0", pattern=r"^[0-9]{1,9}\.[0-9]{1,9}$", description="`next_cursor` of the page before"
    )
    limit: int = Field(1000, ge=1, le=10_000)


def _summary_of(study: Study) -> StudySummary:
    protocol = protocol_of(study)
    derived = {
        "arms": protocol.arm_names,
        "trials": protocol.planned_trials(protocol.arm_names[0]),
        "protocol": protocol.without_codes().model_dump(),
    }
    stored = {
        name: getattr(study, name) for name in StudySummary.model_fields.keys() - derived.keys()
    }
    return StudySummary.model_validate(stored | derived)


@router.get("/studies")
def studies(db: Db) -> list[StudySummary]:
    """Every study, with its protocol."""
    return [_summary_of(study) for study in everything(db)]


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
    page = await service.task("export:page", study.id, filters, after, paging.limit)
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

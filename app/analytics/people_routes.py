"""The downloads about participants, for the page and for the research API."""

from fastapi import APIRouter, Depends, Response

from app.accounts.access import researcher, token_holder
from app.analytics import people
from app.studies.access import TheStudy
from app.web.pages import attachment
from app.web.transactions import Db

router = APIRouter(prefix="/research", dependencies=[Depends(researcher)])
api_router = APIRouter(prefix="/api/v1", tags=["Research"], dependencies=[Depends(token_holder)])


@router.get("/studies/{slug}/people/{name}")
@api_router.get("/studies/{slug}/people/{name}", response_class=Response)
def about_participants(db: Db, study: TheStudy, name: people.FileName) -> Response:
    """`participants.csv` is fit to publish. The others hold recruiting IDs."""
    return attachment(people.file(db, study, name), f"{study.slug}-{name}")


@router.get("/codebook.csv")
def codebook_of_any_study(db: Db) -> Response:
    return attachment(people.codebook_csv(db, None), "codebook.csv")


@router.get("/studies/{slug}/codebook.csv")
def codebook(db: Db, study: TheStudy) -> Response:
    return attachment(people.codebook_csv(db, study), f"{study.slug}-codebook.csv")

"""The researcher's pages for designing and running studies."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from pydantic import ValidationError
from starlette.datastructures import FormData

from app.accounts.access import researcher
from app.acts import studies as study_acts
from app.experiment import enrolment, monitoring
from app.experiment.cookies import as_participant
from app.ground.errors import Conflict, Unreadable, UserError, first_problem
from app.stimuli import readiness
from app.stimuli.service import pool_sizes
from app.studies import service
from app.studies.access import TheStudy
from app.studies.design import ALWAYS_EDITABLE, Design
from app.tables.studies import ARM_TITLES, Arm, Study
from app.web.pages import Slug, Text, page, redirect
from app.web.transactions import Db

router = APIRouter(prefix="/research", dependencies=[Depends(researcher)])


async def _form(request: Request) -> FormData:
    return await request.form(max_files=0)


Posted = Annotated[FormData, Depends(_form)]


def _values_of(study: Study) -> dict[str, Any]:
    values = {name: getattr(study, name) for name in Design.model_fields if name != "length"}
    chose_open = study.trials is None and len(study.arms) > 1
    return values | {"length": "open" if chose_open else "automatic"}


def _values_in(form: FormData) -> dict[str, Any]:
    """A browser leaves an unticked box out of the form."""
    return {"on_home_page": False, **form, "arms": form.getlist("arms")}


def _design(values: dict[str, Any]) -> Design:
    try:
        return Design.model_validate(values)
    except ValidationError as error:
        raise Unreadable(first_problem(error.errors())) from error


def _design_page(
    request: Request, values: dict[str, Any], error: UserError | None = None, **context: Any
) -> Response:
    return page(request, "research/design.html", error, values=values, arms=ARM_TITLES, **context)


@router.get("")
def studies(request: Request, db: Db) -> Response:
    rows = [(s, service.activity(db, s), pool_sizes(db, s)) for s in service.everything(db)]
    return page(request, "research/studies.html", rows=rows)


@router.get("/studies/new")
def new_study_form(request: Request) -> Response:
    return _design_page(request, dict(Design.model_construct(title="")))


@router.post("/studies/new")
def new_study(request: Request, db: Db, form: Posted) -> Response:
    try:
        study = service.create(db, _design(_values_in(form)))
    except UserError as error:
        return _design_page(request, _values_in(form), error)
    return redirect(f"/research/studies/{study.slug}/pools")


@router.get("/studies/{slug}")
def overview(request: Request, db: Db, study: TheStudy) -> Response:
    return page(
        request,
        "research/overview.html",
        study=study,
        arms=ARM_TITLES,
        activity=service.activity(db, study),
        sizes=pool_sizes(db, study),
        problem=readiness.what_stops_play(db, study),
        warning=readiness.repeat_warning(db, study),
        latest=monitoring.latest_participants(db, study),
    )


@router.get("/studies/{slug}/design")
def design_form(request: Request, db: Db, study: TheStudy) -> Response:
    return _design_page(request, _values_of(study), study=study, frozen=service.has_data(db, study))


@router.post("/studies/{slug}/design")
def redesign(request: Request, db: Db, slug: Slug, form: Posted) -> Response:
    study = service.by_slug(db, slug)
    frozen, values = service.has_data(db, study), _values_in(form)
    if "arms" not in form and frozen:  # disabled fields are not sent
        values = _values_of(study) | {
            k: v for k, v in values.items() if k in form or k in ALWAYS_EDITABLE
        }
    try:
        study_acts.redesign(db, service.by_slug(db, slug, lock=True), _design(values))
    except UserError as error:
        return _design_page(request, values, error, study=study, frozen=frozen)
    return redirect(f"/research/studies/{slug}")


@router.post("/studies/{slug}/open")
def open_study(db: Db, slug: Slug) -> Response:
    study_acts.open_(db, service.by_slug(db, slug, lock=True))
    return redirect(f"/research/studies/{slug}")


@router.post("/studies/{slug}/close")
def close_study(db: Db, slug: Slug) -> Response:
    study_acts.close(db, service.by_slug(db, slug, lock=True))
    return redirect(f"/research/studies/{slug}")


@router.get("/studies/{slug}/preview")
def preview_consent(request: Request, study: TheStudy, arm: Arm = "reveal") -> Response:
    return page(request, "experiment/consent.html", study=study, preview_arm=arm)


@router.post("/studies/{slug}/preview")
def preview(request: Request, db: Db, study: TheStudy, arm: Annotated[Arm, Form()]) -> Response:
    if problem := readiness.what_stops_play(db, study):
        raise Conflict(problem)
    participant = enrolment.enrol_preview(db, study, arm)
    return as_participant(request, study, participant)


@router.post("/studies/{slug}/forget")
def forget_participant(db: Db, study: TheStudy, external_id: Text) -> Response:
    enrolment.delete_by_external_id(db, study, external_id.strip())
    return redirect(f"/research/studies/{study.slug}")

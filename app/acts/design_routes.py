"""The researcher's pages for making a study and changing its protocol."""

from fastapi import APIRouter, Depends, Request, Response
from pydantic import ValidationError

from app.accounts.access import researcher
from app.acts import studies as study_acts
from app.ground.errors import NotFound, Unreadable, UserError, first_problem
from app.studies import protocol_file, service
from app.studies.access import TheStudy
from app.studies.recruiting import Recruiting
from app.web.pages import Fields, Slug, page, redirect
from app.web.transactions import Db
from app.web.versions import require_shown

router = APIRouter(prefix="/research/studies", dependencies=[Depends(researcher)])


def _recruiting(fields: dict[str, str]) -> Recruiting:
    try:
        return Recruiting.model_validate(
            {k: v for k, v in fields.items() if k in Recruiting.model_fields}
        )
    except ValidationError as error:
        raise Unreadable(first_problem(error.errors())) from error


@router.get("/new")
def new_study_form(request: Request) -> Response:
    return page(request, "research/new.html", templates=protocol_file.TEMPLATES, values={})


@router.post("/new")
def new_study(request: Request, db: Db, fields: Fields) -> Response:
    try:
        if (template := fields.get("template", "deep-angel")) not in protocol_file.TEMPLATES:
            raise NotFound("There is no such template.")
        study = service.create(db, _recruiting(fields), protocol_file.template(template))
    except UserError as error:
        return page(
            request, "research/new.html", error, templates=protocol_file.TEMPLATES, values=fields
        )
    return redirect(f"/research/studies/{study.slug}/pools")


@router.get("/{slug}/design")
def design_form(request: Request, study: TheStudy) -> Response:
    values = Recruiting.model_validate(study).model_dump()
    values |= {
        "protocol": protocol_file.write(service.protocol_of(study)),
        "version": study.protocol_hash,
    }
    return page(request, "research/design.html", study=study, values=values)


@router.post("/{slug}/design")
def redesign(request: Request, db: Db, slug: Slug, fields: Fields) -> Response:
    study = service.by_slug(db, slug, lock=True)
    try:
        require_shown(fields.get("version"), study.protocol_hash, "This study")
        service.set_recruiting(db, study, _recruiting(fields))
        if "protocol" in fields:
            study_acts.change_protocol(
                db, study, protocol_file.read(fields["protocol"], "The protocol")
            )
    except UserError as error:
        return page(request, "research/design.html", error, study=study, values=fields)
    return redirect(f"/research/studies/{slug}")

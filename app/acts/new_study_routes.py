"""Making a study: from a template, from a file, or as a copy or a follow-up of another."""

from collections.abc import Mapping

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from app.accounts.access import researcher
from app.acts import copying, protocol_uploads
from app.acts import studies as study_acts
from app.acts.desk import typed_in
from app.ground.database import transaction
from app.ground.errors import NotFound, UserError
from app.media.uploaded import files_in, form_with_files
from app.studies import protocol_file, service, texts
from app.studies.form import Form
from app.studies.protocol import Protocol
from app.studies.recruiting import Recruiting
from app.tables.studies import Study
from app.web.pages import page, redirect, text_in

router = APIRouter(prefix="/research/studies/new", dependencies=[Depends(researcher)])

DEFAULTS = {"template": "deep-angel", "study": ""}


def _page(
    request: Request,
    form: Form[Recruiting],
    values: Mapping[str, str],
    error: UserError | None = None,
) -> Response:
    with transaction() as db:
        return page(
            request,
            "research/new.html",
            error,
            form=form,
            values=values,
            templates=protocol_file.TEMPLATES,
            studies=service.everything(db),
        )


@router.get("")
def new_study_form(request: Request) -> Response:
    values = {**DEFAULTS, "pictures": "true", **request.query_params}
    return _page(request, Form(Recruiting, None, None, only="title"), values)


@router.post("")
async def new_study(request: Request) -> Response:
    async with form_with_files(request) as sent:
        form = Form(Recruiting, None, typed_in(sent), only="title")
        values = DEFAULTS | {name: text_in(sent, name) for name in sent}
        try:
            recruiting, from_file = form.read(), None
            if values["template"] == "file":
                from_file = await protocol_uploads.protocol_among(files_in(sent, "files"))
            slug = await run_in_threadpool(_create, recruiting, values, from_file)
        except UserError as error:
            return await run_in_threadpool(_page, request, form, values, error)
    return redirect(f"/research/studies/{slug}")


def _create(
    recruiting: Recruiting,
    values: Mapping[str, str],
    from_file: tuple[Protocol, dict[str, bytes]] | None,
) -> str:
    start = values["template"]
    with transaction() as db:
        if start in ("copy", "follow-up"):
            return _from_another(db, recruiting, values).slug
        if not (from_file or start in protocol_file.TEMPLATES):
            raise NotFound("There is no such template.")
        protocol, pictures = from_file or (protocol_file.template(start), {})
        study = service.create(db, recruiting, protocol)
        for name, jpeg in pictures.items():
            texts.keep_picture(db, study, name, jpeg)
        return study.slug


def _from_another(db: Session, recruiting: Recruiting, values: Mapping[str, str]) -> Study:
    if not values["study"]:
        raise UserError("Choose the study to start from.")
    original = service.by_slug(db, values["study"])
    study = copying.copy_of(db, original, recruiting, with_pools="pictures" in values)
    if values["template"] == "follow-up":
        study_acts.follow(db, study, original)
    return study

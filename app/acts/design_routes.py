"""The design page, and the forms for what holds throughout a study."""

from fastapi import APIRouter, Depends, Response

from app.accounts.access import researcher
from app.acts.desk import SHOW_AND_SAVE, TheDesk
from app.studies import editing, service
from app.studies.blocks import Questions
from app.studies.form import Form, words_form
from app.studies.protocol import Protocol
from app.studies.recruiting import Recruiting
from app.tables.stimuli import FAKE_KINDS
from app.web.versions import version_of

router = APIRouter(prefix="/research/studies/{slug}/design", dependencies=[Depends(researcher)])


@router.get("")
def outline(desk: TheDesk) -> Response:
    return desk.show("outline", **desk.outline())


@router.api_route("/recruiting", methods=SHOW_AND_SAVE)
def recruiting_and_codes(desk: TheDesk) -> Response:
    """All that can still change once a study has participants."""
    current = Recruiting.model_validate(desk.study)
    desk.version = version_of(desk.version, current)
    form = Form(Recruiting, current, desk.typed)
    codes = {
        block.name: Form(Questions, block, desk.typed, f"{block.name} ", only="completion_code")
        for block in desk.protocol.blocks
        if isinstance(block, Questions) and block.may_turn_away
    }
    for name, code in codes.items():
        code.inputs["completion_code"].label = f"Code for those whom “{name}” turns away"

    def save() -> str:
        service.set_recruiting(desk.db, desk.study, form.read())
        protocol = desk.protocol
        for name, code in codes.items():
            protocol = editing.with_block(protocol, name, code.read())
        return desk.address(saved="1") if protocol == desk.protocol else desk.change(protocol)

    return desk.answer("recruiting", save, form=form, codes=codes.values(), frozen=False)


@router.api_route("/consent", methods=SHOW_AND_SAVE)
def consent_and_settings(desk: TheDesk) -> Response:
    form = Form(Protocol, desk.protocol, desk.typed)
    offered = {"held_out_source": desk.tags_of(FAKE_KINDS).get("source", {})}
    return desk.answer("consent", lambda: desk.change(form.read()), form=form, offered=offered)


@router.api_route("/words", methods=SHOW_AND_SAVE)
def replace_words(desk: TheDesk) -> Response:
    form = words_form(desk.protocol.words, desk.typed)

    def save() -> str:
        replaced = form.read().model_dump(exclude_none=True)
        return desk.change(editing.changed(desk.protocol, words=replaced))

    return desk.answer("words", save, form=form)

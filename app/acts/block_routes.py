"""The forms for a protocol's arms, its blocks and their questions, each found by its name."""

from functools import partial
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Depends, Query, Response

from app.accounts.access import researcher
from app.acts.desk import SHOW_AND_SAVE, Desk, TheDesk
from app.ground.errors import NotFound
from app.studies import editing, texts
from app.studies.blocks import Block, Questions
from app.studies.blocks.questions import Question
from app.studies.form import Form
from app.studies.protocol import Arm
from app.tables.stimuli import FAKE_KINDS, KINDS

router = APIRouter(prefix="/research/studies/{slug}/design", dependencies=[Depends(researcher)])

MODELS = {model.model_fields["type"].default: model for model in get_args(get_args(Block)[0])}
Index = Annotated[int | None, Query(ge=0)]


@router.api_route("/arm", methods=SHOW_AND_SAVE)
def edit_arm(
    desk: TheDesk,
    arm: str = "",
    up: Index = None,
    down: Index = None,
    out: Index = None,
    add: bool = False,
) -> Response:
    """The buttons that arrange its blocks send the form with a GET and save nothing, because the
    way from one good order to another can lead through a bad one."""
    query = desk.request.query_params
    arranging = desk.typed is None and "version" in query
    typed = {name: query.getlist(name) for name in query} if arranging else desk.typed
    if arm and typed is None:
        editing.needed(desk.protocol.arms, arm)
    current = editing.named(desk.protocol.arms, arm)
    form = Form(Arm, current, typed and {"blocks": [], **typed})
    blocks, moved = form.inputs["blocks"], None
    if typed is None and current is None:  # arms mostly differ in a block or two
        blocks.texts = desk.protocol.arms[0].blocks
    if arranging:
        desk.version = query["version"]
        order = editing.raised(blocks.texts, down + 1 if down is not None else up or 0)
        order = [name for index, name in enumerate(order) if index != out]
        blocks.texts = order + query.getlist("another")[:add]
        moved = f"down {down + 1}" if down is not None else up and f"up {up - 1}"

    def save() -> str:
        return desk.change(editing.with_arm(desk.protocol, arm, form.read()))

    return desk.answer("arm", save, form=form, arm=current, arranging=arranging, moved=moved)


@router.post("/arm/remove")
def remove_arm(desk: TheDesk, arm: str) -> Response:
    return desk.carry_out(lambda: editing.without_arm(desk.protocol, arm))


@router.api_route("/block", methods=SHOW_AND_SAVE)
def edit_block(desk: TheDesk, block: str = "", type: str = "", arm: str = "") -> Response:
    """Without a block's name it adds one of this type, at the end of this arm."""
    # What was typed for a block that has gone meanwhile can be saved as a new one.
    find = editing.needed if block and desk.typed is None else editing.named
    current: Block | None = find(desk.protocol.blocks, block)
    if (model := MODELS.get(current.type if current else desk.sent("type") or type)) is None:
        raise NotFound("There is no such kind of block.")
    form, places = Form(model, current, desk.typed), _places(desk, block, arm)
    needs_question = model is Questions and current is None
    first = Form(Question, None, desk.typed, "first_") if needs_question else None

    def save() -> str:
        new = form.read(questions=[first.read()]) if first else form.read()
        protocol = editing.with_block(desk.protocol, block, new, places)
        return desk.change(
            protocol, desk.address("/block", block=new.name, saved="1") if first else ""
        )

    offered: dict[str, Any] = {
        "tags": desk.tags_of(KINDS),
        "fake_tags": desk.tags_of(FAKE_KINDS),
        "real_tags": desk.tags_of(["real"]),
    }
    return desk.answer(
        "block",
        save,
        form=form,
        block=current,
        type=model.model_fields["type"].default,
        first=first,
        places=places,
        offered=offered,
        markdown=partial(texts.as_html, desk.db, desk.study),
    )


def _places(desk: Desk, block: str, last_in: str) -> dict[str, int | None]:
    """By arm: after the block that the form names, or else where it is now."""
    places = {}
    for arm in desk.protocol.arms:
        others = [name for name in arm.blocks if name != block]
        named = {"": None, "first": 0} | {f"after {x}": at for at, x in enumerate(others, 1)}
        now = len(others) if arm.name == last_in else editing.place_in(arm, block)
        sent = desk.sent(f"in {arm.name}")
        places[arm.name] = now if sent is None else named.get(sent, now)
    return places


@router.post("/block/copy")
def copy_block(desk: TheDesk, block: str, arm: str = "") -> Response:
    then = desk.address("/block", block=editing.name_for_copy(desk.protocol, block), copied="1")
    return desk.carry_out(lambda: editing.with_copy(desk.protocol, block, arm), then)


@router.post("/block/remove")
def remove_block(desk: TheDesk, block: str) -> Response:
    return desk.carry_out(lambda: editing.without_block(desk.protocol, block))


@router.api_route("/question", methods=SHOW_AND_SAVE)
def edit_question(desk: TheDesk, block: str, question: str = "") -> Response:
    within = editing.questions_named(desk.protocol, block)
    find = editing.needed if question and desk.typed is None else editing.named
    current = find(within.questions, question)
    form = Form(Question, current, desk.typed)

    def save() -> str:
        protocol = editing.with_question(desk.protocol, block, question, form.read())
        return desk.change(protocol, desk.address("/block", block=block, saved="1"))

    return desk.answer("question", save, form=form, block=within, question=current)


@router.post("/question/raise")
def raise_question(desk: TheDesk, block: str, question: str) -> Response:
    change = partial(editing.with_question_raised, desk.protocol, block, question)
    return desk.carry_out(change, desk.address("/block", block=block, saved="1"))


@router.post("/question/remove")
def remove_question(desk: TheDesk, block: str, question: str) -> Response:
    change = partial(editing.without_question, desk.protocol, block, question)
    return desk.carry_out(change, desk.address("/block", block=block, saved="1"))

"""Changes to a protocol's arms, blocks and questions. Each gives a new protocol, checked whole."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from app.ground.errors import Conflict, NotFound, Unreadable, first_problem
from app.studies.blocks import Block, Questions
from app.studies.blocks.questions import Question
from app.studies.fields import LONGEST_NAME, Part
from app.studies.protocol import Arm, Protocol

APart = TypeVar("APart", bound=Part)
Named = TypeVar("Named", bound=Arm | Block | Question)


def changed(part: APart, **changes: Any) -> APart:
    try:
        return type(part).model_validate(dict(part) | changes)
    except ValidationError as error:
        raise Unreadable(first_problem(error.errors())) from error


def named(parts: Iterable[Named], name: str | None) -> Named | None:
    return next((one for one in parts if one.name == name), None)


def needed(parts: Iterable[Named], name: str) -> Named:
    if (found := named(parts, name)) is None:
        raise NotFound(f"“{name}” is no longer in this study. It may have been renamed.")
    return found


def _put(parts: Sequence[Named], old: str | None, new: Named) -> list[Named]:
    """In the place of the one that is named `old`, or else at the end."""
    if named(parts, old) is None:
        return [*parts, new]
    return [new if one.name == old else one for one in parts]


def _without(parts: Sequence[Named], name: str, if_last: str) -> list[Named]:
    needed(parts, name)
    if len(parts) == 1:
        raise Conflict(if_last)
    return [one for one in parts if one.name != name]


def arms_with(protocol: Protocol, block: str) -> list[str]:
    return [arm.name for arm in protocol.arms if block in arm.blocks]


def with_arm(protocol: Protocol, old: str | None, arm: Arm) -> Protocol:
    return changed(protocol, arms=_put(protocol.arms, old, arm))


def without_arm(protocol: Protocol, name: str) -> Protocol:
    return changed(protocol, arms=_without(protocol.arms, name, "A study needs at least one arm."))


def _ordered(arm: Arm, blocks: list[str]) -> Arm:
    if not blocks:
        raise Conflict(f"The arm “{arm.name}” would have no blocks. Give it another one first.")
    return Arm(name=arm.name, blocks=blocks)


def with_block(
    protocol: Protocol, old: str | None, block: Block, places: Mapping[str, int | None] = {}
) -> Protocol:
    """Arms follow a new name. `places` has, by arm, how many blocks come before it, or None."""
    arms = []
    for arm in protocol.arms:
        order = [name for name in arm.blocks if name != old]
        if (place := places.get(arm.name, place_in(arm, old))) is not None:
            order.insert(place, block.name)
        arms.append(_ordered(arm, order))
    return changed(protocol, arms=arms, blocks=_put(protocol.blocks, old, block))


def place_in(arm: Arm, block: str | None) -> int | None:
    return arm.blocks.index(block) if block in arm.blocks else None


def without_block(protocol: Protocol, name: str) -> Protocol:
    blocks = _without(protocol.blocks, name, "A study needs at least one block.")
    arms = [_ordered(arm, [one for one in arm.blocks if one != name]) for arm in protocol.arms]
    return changed(protocol, arms=arms, blocks=blocks)


def name_for_copy(protocol: Protocol, name: str) -> str:
    taken = {block.name.casefold() for block in protocol.blocks}
    numbered = (f"{name[: LONGEST_NAME - 3]} {number}" for number in range(2, len(taken) + 3))
    return next(one for one in numbered if one.casefold() not in taken)


def with_copy(protocol: Protocol, name: str, for_arm: str = "") -> Protocol:
    """The copy takes the block's place in that arm, and is in no other."""
    copy = changed(needed(protocol.blocks, name), name=name_for_copy(protocol, name))
    arms = [
        _ordered(
            arm, [copy.name if (arm.name, one) == (for_arm, name) else one for one in arm.blocks]
        )
        for arm in protocol.arms
    ]
    return changed(protocol, arms=arms, blocks=[*protocol.blocks, copy])


def questions_named(protocol: Protocol, name: str) -> Questions:
    return needed([one for one in protocol.blocks if isinstance(one, Questions)], name)


def with_codes_of(protocol: Protocol, earlier: Protocol) -> Protocol:
    """A file that is fit to publish has no completion codes, and must not take any away."""
    for block in protocol.blocks:
        was = named(earlier.blocks, block.name)
        if isinstance(block, Questions) and isinstance(was, Questions):
            code = block.completion_code or was.completion_code
            protocol = with_block(protocol, block.name, changed(block, completion_code=code))
    return protocol


def _asking(protocol: Protocol, block: Questions, questions: list[Question]) -> Protocol:
    return with_block(protocol, block.name, changed(block, questions=questions))


def with_question(protocol: Protocol, name: str, old: str | None, question: Question) -> Protocol:
    block = questions_named(protocol, name)
    return _asking(protocol, block, _put(block.questions, old, question))


def without_question(protocol: Protocol, name: str, question: str) -> Protocol:
    block, if_last = questions_named(protocol, name), "This is the last question. Remove its block."
    return _asking(protocol, block, _without(block.questions, question, if_last))


def with_question_raised(protocol: Protocol, name: str, question: str) -> Protocol:
    block = questions_named(protocol, name)
    index = block.questions.index(needed(block.questions, question))
    return _asking(protocol, block, raised(block.questions, index))


def raised(items: Sequence[Any], index: int) -> list[Any]:
    """With that item one place earlier, if it has one to go to."""
    moved = list(items)
    if 0 < index < len(moved):
        moved.insert(index - 1, moved.pop(index))
    return moved

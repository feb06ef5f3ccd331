"""What the parts of a protocol share. A field's title and description label it in forms."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WrapValidator

LONGEST_NAME = 60
_NO_NUL = r"^[^\x00]*$"
_ONE_LINE = r"^[^\x00-\x1f]*$"


@dataclass(frozen=True, eq=False)
class InForm:
    """What a form cannot tell from a field's type. A field needs none of it to be shown."""

    # By value: its label, and after a colon its explanation.
    choices: Mapping[str | None, str] = field(default_factory=dict)
    # The answers, such as a block's task, for which it applies. site.css hides it for the others.
    only: tuple[str, ...] = ()
    # The heading under which it is folded away while it has its default.
    under: str = ""
    # What an empty box stands for.
    empty: str = ""
    is_markdown: bool = False


def or_else(rule: str) -> WrapValidator:
    """States the rule in words where the limits before it, such as a pattern, are not met."""

    def checked(value: object, check: Callable[[object], object]) -> object:
        try:
            return check(value)
        except ValidationError as error:
            raise ValueError(rule) from error

    return WrapValidator(checked)


RARELY = "More options"
BlankIsNone = BeforeValidator(lambda value: None if value in ("", "null", "~") else value)
OneOrMany = BeforeValidator(
    lambda value: [value] if isinstance(value, str) and value else value or []
)
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME, pattern=_ONE_LINE)]
Line = Annotated[str, Field(min_length=1, max_length=1000, pattern=_ONE_LINE)]
Markdown = Annotated[
    str,
    Field(max_length=50_000, pattern=_NO_NUL),
    BeforeValidator(lambda text: text.replace("\r\n", "\n") if isinstance(text, str) else text),
    InForm(is_markdown=True),
]
Code = Annotated[
    str | None,
    Field(pattern=r"^[\w-]{1,40}$"),
    or_else("a code has up to 40 letters, digits and hyphens, and no spaces"),
    BlankIsNone,
]


class Part(BaseModel):
    """A misspelt option is refused: it would otherwise run another study than the one meant."""

    model_config = ConfigDict(str_strip_whitespace=True, extra="forbid", allow_inf_nan=False)


def labelled(title: str, description: str | None = None, **limits: Any) -> Any:
    return Field(title=title, description=description, **limits)


class Mistake(ValueError):
    """Found by checking a whole, it knows its own place below that."""

    def __init__(self, problem: str, *place: str | int) -> None:
        super().__init__(problem)
        self.place = place


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to add, or nothing."""
    return "".join(f" Did you mean “{one}”?" for one in get_close_matches(typed, known, 1, 0.7))


def refuse_twins(what: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f"two {what} are named “{name}”")
        seen.add(name.casefold())

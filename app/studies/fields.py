"""What the parts of a protocol share. A field's title and description label it in forms."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

_NO_NUL = r"^[^\x00]*$"
_ONE_LINE = r"^[^\x00-\x1f]*$"

BlankIsNone = BeforeValidator(lambda value: None if value in ("", "null", "~") else value)
OneOrMany = BeforeValidator(
    lambda value: [value] if isinstance(value, str) and value else value or []
)
Name = Annotated[str, Field(min_length=1, max_length=60, pattern=_ONE_LINE)]
Line = Annotated[str, Field(min_length=1, max_length=1000, pattern=_ONE_LINE)]
Markdown = Annotated[
    str,
    Field(max_length=50_000, pattern=_NO_NUL),
    BeforeValidator(lambda text: text.replace("\r\n", "\n") if isinstance(text, str) else text),
]
Code = Annotated[str | None, Field(pattern=r"^[\w-]{1,40}$"), BlankIsNone]


class Part(BaseModel):
    """A misspelt option is refused: it would otherwise run another study than the one meant."""

    model_config = ConfigDict(str_strip_whitespace=True, extra="forbid", allow_inf_nan=False)


def labelled(title: str, description: str | None = None, **limits: Any) -> Any:
    return Field(title=title, description=description, **limits)


def refuse_twins(what: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f"two {what} are named “{name}”")
        seen.add(name.casefold())

"""A form for any part of a protocol, made from its model: what to show, and how to read it back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import AfterValidator, ValidationError, ValidationInfo, create_model

from app.ground.errors import Unreadable, complaint, first_problem
from app.studies import words
from app.studies.fields import RARELY, BlankIsNone, InForm, Line, Part, labelled

APart = TypeVar("APart", bound=Part)
Typed = Mapping[str, Sequence[str]]
Widget = Literal["line", "number", "markdown", "lines", "tick", "choice", "ticks", "tags"]
# Between a ticked tag's name and its value, in neither of which it can be. People type a colon.
TAG_SEPARATOR = "\t"


@dataclass
class Input:
    name: str
    label: str
    help: str | None
    widget: Widget
    hints: InForm
    choices: dict[str, str]
    texts: Sequence[str]
    is_default: bool
    # A phone's pad of digits has no minus.
    is_signed: bool
    problem: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    @property
    def tags(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for line in self._lines:
            name, _, value = line.partition(TAG_SEPARATOR if TAG_SEPARATOR in line else ":")
            values = found.setdefault(name.strip(), [])
            if value.strip() not in values:
                values.append(value.strip())
        return found

    @property
    def _lines(self) -> list[str]:
        return [line.strip() for line in self.text.split("\n") if line.strip()]

    @property
    def value(self) -> object:
        """For the model to check."""
        if self.widget == "tick":
            return bool(self.text)
        if self.widget == "tags":
            return self.tags
        return self._lines if self.widget in ("lines", "ticks") else self.text.strip()


class Form(Generic[APart]):
    """Shows `current`, or what was `typed` over it. A list of parts has pages of its own."""

    def __init__(
        self,
        model: type[APart],
        current: APart | None,
        typed: Typed | None,
        prefix: str = "",
        only: str = "",
    ) -> None:
        self.model, self.current = model, dict(current or ())
        self.inputs: dict[str, Input] = {}
        for name, field in model.model_fields.items():
            hints = next((one for one in field.metadata if isinstance(one, InForm)), InForm())
            widget, values = _widget_for(_types_of(model)[name], hints)
            if not (field.title and widget) or only not in ("", name):
                continue
            default = _as_texts(None if field.is_required() else field.default)
            texts = _as_texts(self.current[name]) if current else default
            # A browser sends nothing for a box that is not ticked.
            if typed is not None and (prefix + name in typed or widget in ("tick", "ticks")):
                texts = list(typed.get(prefix + name, ()))
            choices = {one or "": hints.choices.get(one, str(one).capitalize()) for one in values}
            is_default = list(filter(None, texts)) == list(filter(None, default))
            self.inputs[name] = Input(
                prefix + name,
                field.title,
                field.description,
                widget,
                hints,
                choices,
                texts,
                is_default,
                not any(hasattr(rule, "ge") for rule in field.metadata),
            )

    @property
    def groups(self) -> dict[str, list[Input]]:
        """By heading. Those that are always shown have none."""
        found: dict[str, list[Input]] = {"": []}
        for one in self.inputs.values():
            found.setdefault(one.hints.under, []).append(one)
        return dict(sorted(found.items(), key=lambda group: group[0] == RARELY))

    def read(self, **more: object) -> APart:
        """What does not apply was hidden from whoever typed, so it goes back to its default."""
        chosen = {one.text for one in self.inputs.values() if one.widget == "choice"}
        values = self.current | more
        for name, one in self.inputs.items():
            values[name] = one.value
            if one.hints.only and not chosen.intersection(one.hints.only):
                del values[name]
        try:
            return self.model.model_validate(values)
        except ValidationError as error:
            sentences = dict.fromkeys(map(self._noted, error.errors()))
            raise Unreadable(" ".join(sentences)) from error

    def _noted(self, error: Any) -> str:
        """The mistake as a sentence, which is also put beside its field."""
        one = self.inputs.get(error["loc"][0]) if error["loc"] else None
        if one is None:
            return first_problem([error])
        if error["type"] == "value_error":
            problem = f": {error['ctx']['error']}"
        elif one.widget == "tags" and error["type"] == "string_too_short":
            problem = ": write a tag as its name, a colon and its value"
        elif one.widget == "choice":
            problem = " needs an answer"
        else:
            problem = f" {complaint(error['type'], error.get('ctx', {}))}"
        one.problem = f"“{one.label}”{problem}."
        return one.problem


@cache
def _types_of(model: type[Part]) -> dict[str, Any]:
    return get_type_hints(model)


def _widget_for(kind: Any, hints: InForm) -> tuple[Widget | None, Sequence[str | None]]:
    """With the values to choose from."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        widget, values = _widget_for(next(one for one in inner if one is not NoneType), hints)
        return widget, values and (None, *values)
    if origin is Literal:
        return "choice", inner
    if origin is list and get_origin(inner[0]) is Literal:
        return "ticks", get_args(inner[0])
    if hints.is_markdown:
        return "markdown", ()
    plain: dict[Any, Widget] = {
        bool: "tick",
        int: "number",
        float: "number",
        str: "line",
        list[str]: "lines",
        dict[str, list[str]]: "tags",
    }
    return plain.get(kind), ()


def _as_texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [name + TAG_SEPARATOR + one for name, values in value.items() for one in values]
    if isinstance(value, list):
        return value
    if value is None or value is False:
        return []
    return [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]


@cache
def _replacements() -> type[Part]:
    def checked(text: str | None, about: ValidationInfo) -> str | None:
        if text:
            words.check_replacement(str(about.field_name), text)
        return text

    heading = ""
    fields: dict[str, Any] = {}
    for name, stock in words.STOCK.items():
        heading = words.HEADINGS.get(name, heading)
        others = [f"“{one[name]}”" for one in words.FOR_FAKES.values() if name in one]
        note = f"In a file: {name}." + f" With one kind of fake: {' or '.join(others)}" * bool(
            others
        )
        rules = labelled(stock, note), BlankIsNone, AfterValidator(checked), InForm(under=heading)
        fields[name] = Annotated[(Line | None, *rules)], None
    return create_model("Replacements", __base__=Part, **fields)


def words_form(replaced: Mapping[str, str], typed: Typed | None) -> Form[Part]:
    """A field for each word that participants see, labelled with its stock text."""
    return Form(_replacements(), _replacements().model_validate(replaced), typed)

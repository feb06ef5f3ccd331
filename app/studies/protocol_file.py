"""A protocol as one YAML file, and the templates, which are such files."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import yaml
from pydantic import ValidationError

from app.ground.errors import TooLarge, Unreadable, first_problem
from app.ground.spreadsheets import decoded
from app.studies.blocks import Page, Questions, Trials
from app.studies.blocks.questions import Question
from app.studies.fields import Mistake, Part, did_you_mean
from app.studies.protocol import Arm, Protocol

MAX_CHARACTERS = 900_000
TEMPLATES = {
    "deep-angel": "The 2019 study: choose the edited photo of a pair, with feedback, at will.",
    "real-or-generated": "Judge 40 single pictures, and say how sure you are.",
    "training": "A pre-test, a tutorial or a control, and a post-test with a held-out source.",
    "advice": "Judge 20 pictures, hear a detector's advice on each, and answer again.",
    "locate": "Say whether each of 20 photos was edited, and point to where.",
}
_BLOCKS: dict[str, type[Part]] = {"page": Page, "questions": Questions, "trials": Trials}
_YAML_RULES = (
    "Indent with spaces, so that the options of one block start in one column. Put quotes around a "
    "whole text if it has a colon in it or starts with a sign, such as {, * or a quotation mark."
)


def template(name: str) -> Protocol:
    return read((Path(__file__).parent / "templates" / f"{name}.yaml").read_text("utf-8"), name)


def text_of(file: IO[bytes], file_name: str) -> str:
    """No more of it than `read` needs to refuse it."""
    return decoded(file, file_name).read(MAX_CHARACTERS + 1)


def read(text: str, file_name: str) -> Protocol:
    """Every value is read as text first, so that an option such as “no” or “007” stays as typed."""
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(f"{file_name} is longer than {MAX_CHARACTERS:,} characters.")
    try:
        # An accent can be stored in two ways that look alike, and names have to match.
        root = yaml.compose(unicodedata.normalize("NFC", text), yaml.BaseLoader)
        if not isinstance(root, yaml.MappingNode):
            raise Unreadable(f"{file_name} is not a protocol. It needs “arms:” and “blocks:”.")
        return Protocol.model_validate(_plain(root, set()))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        is_ours = type(error) is yaml.MarkedYAMLError
        problem = f"{error.problem}." if is_ours else f"This cannot be read. {_YAML_RULES}"
        raise Unreadable(f"{file_name}, line {line}: {problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise Unreadable(f"{file_name} is not a YAML file.") from error
    except ValidationError as error:
        raise Unreadable(f"{file_name}{_explained(root, error.errors())}") from error


def _plain(node: yaml.Node, seen: set[int]) -> Any:
    def refuse(problem: str, at: yaml.Node) -> yaml.MarkedYAMLError:
        return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)

    if isinstance(node, yaml.ScalarNode):
        return node.value
    if id(node) in seen:  # a few nested aliases can stand for billions of values
        raise refuse(
            "a list or block cannot be reused with *; arms share a block by its name", node
        )
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, seen) for item in node.value]
    values = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise refuse("put quotes around a text that starts with { or [", key)
        if key.value in values:
            raise refuse(f"“{key.value}” is given twice", key)
        values[key.value] = _plain(value, seen)
    return values


def _explained(node: Any, errors: Sequence[Any]) -> str:
    # A misspelt option comes first: it is often why another seems to be missing.
    error = min(errors, key=lambda one: one["type"] != "extra_forbidden")
    path = list(error["loc"])
    if path[:1] == ["blocks"]:
        del path[2:3]  # pydantic names the kind of block here, which is no place in the file
    if isinstance(mistake := error.get("ctx", {}).get("error"), Mistake):
        path += mistake.place
    place: list[str] = []
    line = None
    for part in path:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
            named = isinstance(node, yaml.MappingNode) and _entry(node, "name")
            item = f"“{named[1].value}”" if named else part + 1
            place[-1] = f"{place[-1].removesuffix('s')} {item}"
            line = node.start_mark.line + 1
        elif isinstance(node, yaml.MappingNode):
            place.append(str(part))
            if found := _entry(node, part):
                line, node = found[0].start_mark.line + 1, found[1]
    if error["type"] == "extra_forbidden":
        options = _part_at(error["loc"][:-1]).model_fields
        advice = did_you_mean(error["loc"][-1], options) or f" There are: {', '.join(options)}."
        problem = f"There is no such option here.{advice}"
    elif error["type"].startswith("union_tag"):
        problem = "A block needs a “type”, which is page, questions or trials."
    else:
        problem = first_problem([{**error, "loc": () if mistake else ("this",)}])
    where = [f"line {line}"] if line else []
    return "".join(f", {part}" for part in where + place) + f": {problem}"


def _part_at(place: Sequence[Any]) -> type[Part]:
    match place:
        case ("arms", _):
            return Arm
        case ("blocks", _, kind):
            return _BLOCKS[kind]
    return Question if place else Protocol


def _entry(node: yaml.MappingNode, name: object) -> tuple[Any, Any] | None:
    return next((pair for pair in node.value if pair[0].value == name), None)


class _Writer(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Writer.add_representer(str, _Writer.represent_str)


def write(protocol: Protocol) -> str:
    """Options that are switched off are left out. All others are spelled out, for a reviewer."""
    return yaml.dump(
        _spelled_out(protocol), Dumper=_Writer, allow_unicode=True, sort_keys=False, width=100
    )


def _spelled_out(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_spelled_out, value))
    if not isinstance(value, Part):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    return {
        name: _spelled_out(one)
        for name, one in value
        if one or one != type(value).model_fields[name].default
    }

"""Failures that a user can understand and act on. Each carries its HTTP status."""

import re
from collections.abc import Sequence
from typing import Any

OUT_OF_MEMORY = "We ran out of memory on this picture. Try a smaller one."


class UserError(Exception):
    """Its message is shown to the user as it stands."""

    status = 400


class Forbidden(UserError):
    status = 403


class NotFound(UserError):
    status = 404


class Conflict(UserError):
    status = 409


class TooLarge(UserError):
    status = 413


class Unreadable(UserError):
    status = 422


class TooOften(UserError):
    status = 429


class Unavailable(UserError):
    status = 503


def reason_of(error: BaseException) -> str:
    """A library's complaint, in one line."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


# By the kind of pydantic's complaint. The names in braces are from its context.
_PLAIN_WORDS = {
    "missing": "is needed",
    "extra_forbidden": "is not something that we know",
    "string_too_short": "needs at least {min_length:,} characters",
    "string_too_long": "can have at most {max_length:,} characters",
    "too_short": "needs at least {min_length:,}",
    "too_long": "can have at most {max_length:,}",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "can be at most {le}",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "finite_number": "must be a number",
    "string_pattern_mismatch": "has a character or a form that is not allowed there",
    "json_invalid": "is not valid JSON",
}
# By the first word of the kind, as in int_parsing, int_type and int_from_float.
_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "bool": "yes or no",
    "string": "text",
    "date": "a date, such as 2030-12-31",
    "uuid": "an ID that this site gave out",
    "list": "a list",
    "url": "a whole web address, starting with https://",
}


def first_problem(errors: Sequence[Any]) -> str:
    """Pydantic's first complaint, as a plain sentence that names the field."""
    error = errors[0]
    kind, context = error["type"], error.get("ctx", {})
    # The rest of a place is list positions, and the names of a union's members.
    names = [part for part in error["loc"] if re.fullmatch(r"[a-z_][a-z0-9_]*", str(part))]
    field = " ".join(name for name in names if name not in ("body", "query")).replace("_", " ")
    if kind in ("value_error", "assertion_error"):  # our own words
        message = str(context["error"]).rstrip(".")
        sentence = f"{field}: {message}" if field else message
    else:
        sentence = f"{field or 'what you sent'} {complaint(kind, context)}"
    return sentence[:1].upper() + sentence[1:] + ("" if sentence.endswith("?") else ".")


def complaint(kind: str, context: dict[str, Any]) -> str:
    """What follows a field's name: "must be a number"."""
    if kind.endswith("too_short") and context["min_length"] == 1:
        return "cannot be empty"
    if kind in _PLAIN_WORDS:
        return _PLAIN_WORDS[kind].format(**context)
    expected = _EXPECTED.get(kind.partition("_")[0])
    return f"must be {expected}" if expected else "is not in a form that we can read"

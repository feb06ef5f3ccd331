"""Failures that a user can understand and act on. Each carries its HTTP status."""

from collections.abc import Sequence
from typing import Any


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


def first_problem(errors: Sequence[Any]) -> str:
    """Pydantic's first complaint, as one line that names the field."""
    place = [str(part) for part in errors[0]["loc"] if part not in ("body", "query", "path")]
    message = errors[0]["msg"].removeprefix("Value error, ")
    return (
        f"{'.'.join(place).replace('_', ' ')}: {message}." if place else f"{message.capitalize()}."
    )

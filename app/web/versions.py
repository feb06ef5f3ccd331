"""An action applies to what the page showed, or not at all.

The form says what it showed with `{{ showing(version) }}`, from parts.html. The route takes
`shown: Shown = None`, and the service calls `require_shown` while it holds the row's lock.
"""

import hashlib
from typing import Annotated

from fastapi import Form, Query

from app.ground.errors import Conflict

Shown = Annotated[str | None, Form(alias="version")]
ShownInQuery = Annotated[
    str | None, Query(alias="version", description="The `version` meant. By default, the latest.")
]


class Stale(Conflict):
    """The page was out of date."""


def version_of(*facts: object) -> str:
    """A short name for a state that has no number of its own."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def require_shown(shown: str | None, current: object, what: str) -> None:
    """`what` starts a sentence: "This photo". A program that names no version means the latest."""
    if shown is not None and shown != str(current):
        raise Stale(
            f"{what} has changed since your page showed it, perhaps in another tab, so nothing "
            "was done."
        )

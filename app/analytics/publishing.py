"""Taking IDs and completion codes out of the texts into which people may have typed them."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.studies import protocol_file
from app.studies.blocks import Questions
from app.studies.protocol import Protocol
from app.studies.service import protocol_of
from app.tables.experiment import Participant, enrolled_in
from app.tables.studies import Study

REMOVED = "REMOVED"
# A shorter value in a link, as in lang=en, names nobody and may well be a word or an answer.
SHORTEST_SECRET = 4

_PROLIFIC_ID = re.compile(r"\b[0-9a-f]{24}\b", re.IGNORECASE)
_TEXTS = ("consent", "debrief", "text", "question", "words")


def _codes(study: Study) -> set[str]:
    """A return address carries a code or a token as a parameter."""
    forms = (one for one in protocol_of(study).blocks if isinstance(one, Questions))
    returned = (value for _, value in parse_qsl(urlsplit(study.return_url or "").query))
    codes = {study.completion_code, *(one.completion_code for one in forms)}
    codes |= {one for one in returned if len(one) >= SHORTEST_SECRET and "{id}" not in one}
    return set(filter(None, codes))


def _without(secrets: Iterable[str], text: str, flags: int = 0) -> str:
    for secret in sorted(secrets, key=lambda one: (-len(one), one)):
        if secret.casefold() in text.casefold():
            text = re.sub(
                rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", REMOVED, text, flags=flags
            )
    return text


def protocol_text(study: Study) -> str:
    return protocol_file.write(public_protocol(study))


def public_protocol(study: Study) -> Protocol:
    """Without completion codes, also where a text such as the debrief gives one."""
    codes = _codes(study)

    def cleaned(value: Any, is_text: bool) -> Any:
        if isinstance(value, dict):
            return {name: cleaned(one, is_text or name in _TEXTS) for name, one in value.items()}
        if isinstance(value, list):
            return [cleaned(one, is_text) for one in value]
        return _without(codes, value) if is_text and isinstance(value, str) else value

    plain = cleaned(protocol_of(study).without_codes().model_dump(), is_text=False)
    return Protocol.model_validate(plain)


class Censor:
    """Studies often ask for a recruiting ID in a question, and people type it in unasked."""

    def __init__(self, db: Session, study: Study) -> None:
        self.codes = _codes(study)
        known = select(
            Participant.id,
            Participant.external_id,
            Participant.prolific_session,
            Participant.prolific_study,
            Participant.link_parameters,
        )
        self.secrets: dict[int, list[str]] = {}
        for number, their_id, *more, link in db.execute(known.where(enrolled_in(study.id))):
            values = (str(one or "") for one in (*more, *(link or {}).values()))
            long = [one for one in values if len(one) >= SHORTEST_SECRET]
            self.secrets[number] = [their_id, *long] if their_id else long

    def __call__(self, participant: int, answer: str | float | None) -> str | float | None:
        theirs = self.secrets.get(participant, [])
        if isinstance(answer, str):
            own = _without(theirs, _PROLIFIC_ID.sub(REMOVED, answer), re.IGNORECASE)
            return _without(self.codes, own)
        digits = f"{answer or 0:.0f}"
        is_id = len(digits) >= SHORTEST_SECRET and digits in (one.lstrip("0") for one in theirs)
        return None if is_id else answer

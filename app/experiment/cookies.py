"""The cookie that ties a browser to its participant, one for each study."""

from uuid import UUID

from fastapi import Request, Response

from app.tables.experiment import Participant
from app.tables.studies import Study
from app.web.pages import redirect
from app.web.visitors import YEAR, set_cookie

PARTICIPANT_COOKIE = "participant"


def token_of(request: Request) -> UUID | None:
    try:
        return UUID(request.cookies.get(PARTICIPANT_COOKIE, ""))
    except ValueError:
        return None


def as_participant(request: Request, study: Study, participant: Participant) -> Response:
    response = redirect(f"/s/{study.slug}/play")
    set_cookie(
        request, response, PARTICIPANT_COOKIE, str(participant.token), YEAR, f"/s/{study.slug}"
    )
    return response

"""The participant's pages, and the routes that the game's script calls."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel

from app.experiment import answers, enrolment, monitoring, play, serving
from app.experiment.cookies import PARTICIPANT_COOKIE, as_participant, token_of
from app.experiment.enrolment import Entry
from app.ground.database import transaction
from app.ground.errors import NotFound
from app.stimuli.service import credits
from app.studies import service as studies
from app.studies.access import TheStudy
from app.tables.experiment import Side
from app.tables.studies import DEMO_SLUG
from app.web.pages import Slug, page, picture, redirect
from app.web.transactions import Db
from app.web.visitors import address_of, device_of, visitor_of

router = APIRouter()


def _as_json(reply: BaseModel) -> Response:
    """Left to FastAPI, this would take a second trip to the thread pool."""
    return Response(reply.model_dump_json(), media_type="application/json")


@router.post("/s/{slug}/answers")
def answer(request: Request, guess: answers.Guess) -> Response:
    return _as_json(answers.record(token_of(request), guess, device_of(request)))


@router.post("/s/{slug}/pairs")
def pairs(request: Request, slug: Slug) -> Response:
    with transaction() as db:
        study, participant = play.locked_participant(db, slug, token_of(request))
        return _as_json(play.turn_of(db, study, participant, visitor_of(request)))


@router.get("/pairs/{trial}/original.jpg")
def original(trial: UUID) -> Response:
    return picture(serving.original_of(trial))


@router.get("/pairs/{trial}/{side}.jpg")
def pair_picture(trial: UUID, side: Side) -> Response:
    return picture(serving.picture_on(side, trial))


@router.get("/detect")
def detect(request: Request, db: Db) -> Response:
    study, demo = studies.for_the_public(db), studies.find(db, DEMO_SLUG)
    if study is None:
        return page(request, "experiment/waiting.html", preparing=demo is None)
    return redirect(f"/s/{study.slug}")


@router.get("/s/{slug}")
def enter(request: Request, db: Db, study: TheStudy, entry: Annotated[Entry, Query()]) -> Response:
    participant = enrolment.returning(db, study, entry, token_of(request), visitor_of(request))
    if participant:
        return as_participant(request, study, participant)
    if study.state != "open":
        raise NotFound(
            "This study has ended." if study.state == "closed" else "This study is not open yet."
        )
    return page(request, "experiment/consent.html", study=study, entry=entry)


@router.post("/s/{slug}")
def consent(request: Request, db: Db, study: TheStudy, entry: Annotated[Entry, Form()]) -> Response:
    visitor = visitor_of(request)
    participant = enrolment.returning(db, study, entry, token_of(request), visitor)
    participant = participant or enrolment.enrol(db, study, entry, visitor, address_of(request))
    return as_participant(request, study, participant)


@router.get("/s/{slug}/play")
def game(request: Request, db: Db, study: TheStudy) -> Response:
    participant = enrolment.with_token(db, study, token_of(request))
    if participant is None:
        return redirect(f"/s/{study.slug}")
    if not play.is_playing(study, participant):
        return redirect(f"/s/{study.slug}/results")
    return page(request, "experiment/play.html", study=study, participant=participant)


@router.get("/s/{slug}/results")
def results(request: Request, db: Db, study: TheStudy) -> Response:
    participant = enrolment.with_token(db, study, token_of(request))
    if participant is None:
        return redirect(f"/s/{study.slug}")
    curve = monitoring.own_curve(db, study, participant)
    participant.saw_results |= bool(curve.marks)
    return page(
        request,
        "experiment/results.html",
        study=study,
        participant=participant,
        curve=curve,
        playing=play.is_playing(study, participant),
        return_address=enrolment.return_address(study, participant),
    )


@router.post("/s/{slug}/finish")
def finish(request: Request, db: Db, slug: Slug) -> Response:
    play.finish(db, *play.locked_participant(db, slug, token_of(request)))
    return redirect(f"/s/{slug}/results")


@router.get("/s/{slug}/leave")
def leave_form(request: Request, study: TheStudy) -> Response:
    return page(request, "experiment/leave.html", study=study)


@router.post("/s/{slug}/leave")
def leave(request: Request, db: Db, slug: Slug) -> Response:
    study, participant = play.locked_participant(db, slug, token_of(request))
    enrolment.delete_own(db, participant, visitor_of(request))
    response = page(request, "experiment/leave.html", study=study, deleted=True)
    response.delete_cookie(PARTICIPANT_COOKIE, f"/s/{slug}")
    return response


@router.get("/s/{slug}/credits")
def photo_credits(request: Request, db: Db, study: TheStudy) -> Response:
    return page(request, "experiment/credits.html", study=study, credits=credits(db, study))

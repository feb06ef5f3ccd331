"""The routes that the game's script calls. Each may be repeated safely."""

from uuid import UUID

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from app.experiment import answers, play, serving, turns
from app.experiment.cookies import token_of
from app.experiment.guess import Guess
from app.experiment.options import advice, exposure_ms
from app.ground.database import transaction
from app.ground.errors import Conflict
from app.stimuli.supply import pools_of
from app.tables.base import Json
from app.web.pages import Slug, picture
from app.web.transactions import Db
from app.web.visitors import device_of, visitor_of

router = APIRouter()


class Look(BaseModel):
    trial: UUID
    look: UUID


# The routes that every trial calls leave neither the reply nor the transaction to FastAPI, which
# would take another trip to the thread pool for each.
def _as_json(reply: BaseModel) -> Response:
    return Response(reply.model_dump_json(), media_type="application/json")


@router.post("/s/{slug}/answers")
def answer(request: Request, guess: Guess) -> Response:
    return _as_json(
        answers.record(token_of(request), guess, visitor_of(request), device_of(request))
    )


@router.post("/s/{slug}/pairs")
def turn(request: Request, slug: Slug) -> Response:
    with transaction(by_key=True) as db:
        study, participant = play.locked_participant(db, slug, token_of(request))
        return _as_json(turns.turn_of(db, study, participant, visitor_of(request)))


@router.get("/pairs/{trial}/original.jpg")
def original(trial: UUID) -> Response:
    return picture(serving.original_of(trial))


@router.get("/pairs/{trial}/{side}.jpg")
def trial_picture(trial: UUID, side: serving.View) -> Response:
    return picture(serving.picture_of(trial, side))


@router.post("/s/{slug}/looks")
def look(request: Request, db: Db, asked: Look) -> dict[str, bool]:
    _, block, trial = answers.open_trial(db, token_of(request), asked.trial)
    if not block.exposure_ms or trial.state is None:
        raise Conflict("This trial is not timed.")
    return {"granted": exposure_ms.begin_look(trial, asked.look)}


@router.post("/s/{slug}/advice")
def ask_advice(request: Request, db: Db, first: Guess) -> Json:
    study, block, trial = answers.open_trial(db, token_of(request), first.trial, first.choice)
    if not block.advice or trial.state is None:
        raise Conflict("This trial comes with no advice.")
    return advice.advise(db, trial, first, pools_of(db, study).by_block[block.name].fake_kinds)

"""The participant's pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from fastapi import APIRouter, Request, Response

from app.experiment import enrolment, forms, links, play, scores, turns, withdrawal
from app.experiment.cookies import as_participant, token_of
from app.experiment.links import TurnedAway
from app.experiment.pages import block_page, code_for, consent_page, study_page
from app.media import store
from app.stimuli.service import credits
from app.studies import service as studies
from app.studies import texts
from app.studies.access import TheStudy
from app.studies.blocks import Page, Questions, Trials
from app.tables.studies import DEMO_SLUG
from app.web.pages import Fields, page, picture, redirect
from app.web.transactions import Db
from app.web.visitors import asker_of, visitor_of

router = APIRouter()


def _in_its_words(route: Callable[..., Response]) -> Callable[..., Response]:
    """Whoever is turned away is told so in the study's language. A stranger goes to its start."""

    @wraps(route)
    def explaining(**given: Any) -> Response:
        request, db, study = given["request"], given["db"], given["study"]
        try:
            return route(**given)
        except play.NotEnrolled:
            return redirect(f"/s/{study.slug}")
        except TurnedAway as refusal:
            is_final = refusal.word in ("ended", "full", "not_invited")
            from_prolific = is_final and links.entry_from(request.query_params).from_prolific
            return study_page(request, db, study, "notice", refusal, from_prolific=from_prolific)

    return explaining


@router.get("/detect")
def detect(request: Request, db: Db) -> Response:
    study, demo = studies.for_the_public(db), studies.find(db, DEMO_SLUG)
    if study is None:
        return page(request, "experiment/waiting.html", preparing=demo is None)
    return redirect(f"/s/{study.slug}?{request.url.query}".rstrip("?"))


@router.get("/s/{slug}")
@_in_its_words
def enter(request: Request, db: Db, study: TheStudy) -> Response:
    entry, visitor = links.entry_from(request.query_params), visitor_of(request)
    if participant := enrolment.returning(db, study, entry, token_of(request), visitor):
        return as_participant(request, study, participant)
    enrolment.admit(db, study, entry, visitor)
    return consent_page(request, db, study, from_prolific=entry.from_prolific)


@router.post("/s/{slug}")
@_in_its_words
def consent(request: Request, db: Db, study: TheStudy, fields: Fields) -> Response:
    # Shared with other arrivals, the lock keeps the protocol as it is until they are enrolled.
    db.refresh(study, with_for_update={"read": True, "key_share": True})
    if fields.pop("version", study.protocol_hash) != study.protocol_hash:
        return consent_page(request, db, study, refusal=TurnedAway("moved_on", 409))
    entry, asker = links.entry_from({**fields, **request.query_params}), asker_of(request)
    participant = enrolment.returning(db, study, entry, token_of(request), asker.visitor)
    return as_participant(request, study, participant or enrolment.enrol(db, study, entry, asker))


@router.get("/s/{slug}/declined")
def declined(request: Request, db: Db, study: TheStudy, from_prolific: bool = False) -> Response:
    return study_page(request, db, study, "notice", word="declined", from_prolific=from_prolific)


@router.get("/s/{slug}/play")
@_in_its_words
def current_block(request: Request, db: Db, study: TheStudy, stale: bool = False) -> Response:
    _, participant = play.locked_participant(db, study.slug, token_of(request))
    if (block := play.current_block(db, study, participant)) is None:
        return redirect(f"/s/{study.slug}/results")
    return block_page(request, db, study, participant, block, stale=stale)


@router.post("/s/{slug}/play")
@_in_its_words
def finish_form(request: Request, db: Db, study: TheStudy, fields: Fields) -> Response:
    _, participant = play.locked_participant(db, study.slug, token_of(request))
    block = play.current_block(db, study, participant)
    is_current = block is not None and fields.get("version") == str(participant.moves)
    if is_current and participant.is_preview and "skip" in fields:
        turns.skip(db, study, participant)
        return redirect(f"/s/{study.slug}/play")
    if not (is_current and isinstance(block, Page | Questions)):
        return redirect(f"/s/{study.slug}/play?stale=1")
    play.note_visitor(participant, visitor_of(request))
    if problems := forms.finish(db, study, participant, block, fields):
        refusal = next(iter(problems.values()))
        return block_page(
            request, db, study, participant, block, refusal, problems=problems, typed=fields
        )
    return redirect(f"/s/{study.slug}/play")


@router.get("/s/{slug}/results")
@_in_its_words
def results(request: Request, db: Db, study: TheStudy) -> Response:
    _, participant = play.locked_participant(db, study.slug, token_of(request))
    if participant.outcome == "withdrew":
        from_prolific = participant.prolific_study is not None
        return study_page(
            request, db, study, "notice", word="withdrawn", from_prolific=from_prolific
        )
    block, code = play.block_of(study, participant), code_for(study, participant)
    playing = play.is_playing(study, participant)
    if playing and not isinstance(block, Trials):
        return redirect(f"/s/{study.slug}/play")
    return study_page(
        request,
        db,
        study,
        "results",
        participant=participant,
        playing=playing,
        block=block,
        answered=play.answers_in_block(db, participant),
        score=scores.score_of(db, study, participant),
        code=code,
        return_address=links.return_address(study, participant, code),
    )


@router.post("/s/{slug}/finish")
@_in_its_words
def stop_playing(request: Request, db: Db, study: TheStudy, fields: Fields) -> Response:
    _, participant = play.locked_participant(db, study.slug, token_of(request))
    if fields.get("version", str(participant.moves)) != str(participant.moves):
        return redirect(f"/s/{study.slug}/play?stale=1")
    turns.stop(db, study, participant)
    return redirect(f"/s/{study.slug}/{'results' if participant.outcome else 'play'}")


@router.get("/s/{slug}/leave")
@_in_its_words
def leave_form(request: Request, db: Db, study: TheStudy) -> Response:
    _, participant = play.locked_participant(db, study.slug, token_of(request))
    if participant.outcome == "withdrew":
        return redirect(f"/s/{study.slug}/results")
    return study_page(request, db, study, "leave", number=participant.id)


@router.post("/s/{slug}/leave")
@_in_its_words
def leave(request: Request, db: Db, study: TheStudy, fields: Fields) -> Response:
    _, participant = play.locked_participant(db, study.slug, token_of(request))
    if fields.get("version", str(participant.id)) != str(
        participant.id
    ):  # another's link was opened
        return redirect(f"/s/{study.slug}/play?stale=1")
    from_prolific = participant.prolific_study is not None
    withdrawal.withdraw_own(db, study, participant, visitor_of(request))
    return study_page(request, db, study, "notice", word="withdrawn", from_prolific=from_prolific)


@router.get("/s/{slug}/credits")
def photo_credits(request: Request, db: Db, study: TheStudy) -> Response:
    return study_page(request, db, study, "credits", credits=credits(db, study))


@router.get("/s/{slug}/pictures/{key}.jpg")
def page_picture(db: Db, study: TheStudy, key: str) -> Response:
    return picture(store.get(key if key in texts.pictures_of(db, study).values() else None))

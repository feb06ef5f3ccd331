"""Renders a participant's pages, in the study's own words."""

import math
from functools import partial
from typing import Any

from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.experiment import forms, options, play, scores
from app.experiment.links import TurnedAway
from app.stimuli.supply import pools_of
from app.studies import texts
from app.studies.blocks import Block, Trials
from app.studies.service import protocol_of
from app.studies.words import Words
from app.tables.experiment import Participant
from app.tables.studies import Study
from app.web.pages import page


def study_page(
    request: Request,
    db: Session,
    study: Study,
    template: str,
    refusal: TurnedAway | None = None,
    **context: Any,
) -> Response:
    protocol = protocol_of(study)
    shared = {"say": Words(protocol.words), "markdown": partial(texts.as_html, db, study)}
    name = f"experiment/{template}.html"
    return page(request, name, refusal, study=study, protocol=protocol, **shared | context)


def consent_page(request: Request, db: Session, study: Study, **context: Any) -> Response:
    """The length that it promises is the one that the game counts: attention checks are in it."""
    protocol = protocol_of(study)
    say, blocks = Words(protocol.words), protocol.trial_blocks
    lengths = [
        sum(one.least_length for one in protocol.trials_of(arm)) for arm in protocol.arm_names
    ]
    tasks = {block.task for block in blocks}
    if not all(block.count for block in blocks):
        length = say("length_open", count=max(lengths))
    elif min(lengths) < max(lengths):
        length = say("length_varies", fewest=min(lengths), most=max(lengths))
    else:
        length = say(
            "length_of_pairs" if tasks == {"pair"} else "length_of_pictures", count=lengths[0]
        )
    return study_page(request, db, study, "consent", length=blocks and length, **context)


def block_page(
    request: Request,
    db: Session,
    study: Study,
    participant: Participant,
    block: Block,
    refusal: TurnedAway | None = None,
    **context: Any,
) -> Response:
    if isinstance(block, Trials):
        fake_kinds = pools_of(db, study).by_block[block.name].fake_kinds
        context |= {
            "say": Words(protocol_of(study).words, fake_kinds),
            "options": {name: getattr(block, name) for name in options.of(block)},
            "may_see_score": scores.may_see_score(study, participant),
        }
    else:
        seconds = forms.seconds_on_page(db, participant)
        context |= {
            "wait": max(0, math.ceil(getattr(block, "least_seconds", 0) - seconds)),
            "sent_back": forms.was_sent_back(db, participant),
        }
    return study_page(
        request, db, study, block.type, refusal, participant=participant, block=block, **context
    )


def code_for(study: Study, participant: Participant) -> str | None:
    if participant.outcome == "screened out":
        return getattr(play.block_of(study, participant), "completion_code", None)
    return study.completion_code if participant.outcome == "completed" else None

"""Plays a rehearsal and works out its files. The web process never imports this."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi import FastAPI
from fastapi.testclient import TestClient

from app.analytics import export, frames, loading, people
from app.analytics.facts import facts_of
from app.analytics.filters import Filters
from app.analytics.report.document import html_report
from app.analytics.stats.analysis import analyse
from app.experiment.feature import FEATURE as EXPERIMENT
from app.ground.database import snapshot, transaction
from app.jobs.claims import Claim
from app.jobs.kinds import Step, Steps, handles
from app.jobs.results import keep
from app.rehearsal.behaviour import Person
from app.rehearsal.cast import enrolled
from app.rehearsal.kinds import FILES, USUAL_PARTICIPANTS, Rehearse
from app.rehearsal.player import Player
from app.studies.service import protocol_of
from app.tables.studies import Study

NOTICE = (
    "This is a rehearsal of “{title}”. Its participants are simulated and every effect is made "
    "up, so it says nothing about people or about your pictures."
)


@handles(Rehearse)
def rehearse_and_keep(claim: Claim, job: Rehearse) -> Steps:
    return rehearsing(job.study_id, USUAL_PARTICIPANTS, partial(keep, claim))


def rehearsing(study_id: int, count: int, hand_over: Callable[[str, bytes], None]) -> Steps:
    routes = FastAPI()
    for router in EXPERIMENT.pages:
        routes.include_router(router)
    with enrolled(study_id, count) as (study, cast):
        protocol = protocol_of(study)
        with TestClient(routes, follow_redirects=False) as site:
            for number, participant in enumerate(cast):
                yield Step("Playing", number / (count + 1))
                person = Person(number, flawless=len(protocol.arms))
                blocks = protocol.blocks_of(participant.arm)
                Player(site, study.slug, blocks, participant, person).play()
        yield Step("Writing the report", count / (count + 1))
        ids = [participant.id for participant in cast]
        files = _trials(study, ids), _participants(study, ids), _report(study, ids)
    for name, content in zip(FILES, files, strict=True):
        hand_over(name, content)


def _trials(study: Study, ids: list[int]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="deepangel-export-") as folder:
        export.write(study.id, Filters(), path := Path(folder, "trials.csv"), simulated=ids)
        return path.read_bytes()


def _participants(study: Study, ids: list[int]) -> bytes:
    with transaction() as db:
        return people.participants_csv(db, study, simulated=ids).encode()


def _report(study: Study, ids: list[int]) -> bytes:
    with snapshot() as db:
        parts = list(loading.tables(db, study, Filters(), simulated=ids))
        facts = facts_of(db, study, Filters(), simulated=ids)
    about = frames.About("Simulated data", notes=[NOTICE.format(title=study.title)])
    found = analyse(loading.frame(parts, about), protocol_of(study).exclude, facts, mixed=True)
    return html_report(found).encode()

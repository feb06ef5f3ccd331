"""Takes one simulated person through the participants' own routes, as their browser would.

It reads the right answers from the database, and moves the clock there instead of waiting.
"""

from datetime import timedelta
from typing import Any
from uuid import uuid4

from httpx2 import Client
from sqlalchemy import update

from app.experiment.cookies import PARTICIPANT_COOKIE
from app.ground.database import one_statement, transaction
from app.ground.errors import Unavailable
from app.rehearsal.behaviour import Person
from app.security.keys import new_token
from app.studies.blocks import Block, Page, Questions, Trials
from app.tables.base import Json
from app.tables.experiment import Answer, Participant
from app.web.visitors import VISITOR_COOKIE

PICTURES_EVERY = 10
SECOND = timedelta(seconds=1)

_TRUTH = """
SELECT t.number, t.kind, t.target_id, t.target_side, r.outline -> 'polygons' AS outline
FROM trials t LEFT JOIN renditions r ON (r.stimulus_id, r.shape) = (t.target_id, t.shape)
WHERE t.token = %(trial)s
"""


class Player:
    def __init__(
        self, site: Client, slug: str, blocks: list[Block], participant: Participant, person: Person
    ) -> None:
        self.site, self.home, self.blocks = site, f"/s/{slug}", blocks
        self.id, self.person = participant.id, person
        self.headers = {
            "cookie": f"{PARTICIPANT_COOKIE}={participant.token}; {VISITOR_COOKIE}={new_token()}",
            "user-agent": "Simulated mobile" if person.on_phone else "Simulated",
        }
        self.seconds, self.answered_after = 0.0, list[float]()
        self.tried: set[str] = set()

    def play(self) -> None:
        while True:
            self._ask("GET", f"{self.home}/play")
            with transaction() as db:
                now = db.get_one(Participant, self.id)
            if now.outcome:
                self._ask("GET", f"{self.home}/results")
                break
            if self._has_dropped_out():
                break
            if isinstance(block := self.blocks[now.step], Trials):
                self._play_trials(block)
            else:
                self._send_form(block, now.moves)
        self._set_times()

    def _ask(self, method: str, path: str, **body: Any) -> Any:
        reply = self.site.request(method, path, headers=self.headers, **body)
        if reply.is_error:
            raise Unavailable(f"A simulated participant was refused at {path}.")
        return reply.json() if reply.headers.get("content-type") == "application/json" else None

    def _has_dropped_out(self) -> bool:
        whole = sum(block.least_length for block in self.blocks if isinstance(block, Trials))
        return self.person.slip == "drops out" and len(self.answered_after) >= whole // 2

    def _send_form(self, block: Page | Questions, version: int) -> None:
        fields = {"version": str(version)}
        if isinstance(block, Page):
            seconds = self.person.read(block)
        else:
            seconds = self.person.seconds(5 * len(block.questions))
            for place, question in enumerate(block.questions):
                fields[f"q{place}"] = self.person.answer(question, block.name not in self.tried)
            self.tried.add(block.name)
        self.seconds += seconds
        with transaction() as db:
            shown = update(Participant).filter_by(id=self.id)
            db.execute(shown.values(page_shown_at=Participant.page_shown_at - seconds * SECOND))
        self._ask("POST", f"{self.home}/play", data=fields)

    def _play_trials(self, block: Trials) -> None:
        while trials := self._ask("POST", f"{self.home}/pairs")["pairs"]:
            for trial in trials:
                self._answer(block, trial)
                if self._has_dropped_out():
                    return
                enough = block.least_length + self.person.extra_trials
                if not block.count and trial["number"] >= enough:
                    self._ask("POST", f"{self.home}/finish")
                    return

    def _answer(self, block: Trials, trial: Json) -> None:
        person, truth = self.person, one_statement(_TRUTH, trial)
        if truth is None:
            raise Unavailable("A picture was retired during the rehearsal. Rehearse again.")
        fetches = trial["number"] % PICTURES_EVERY == 1
        for view in ("url", "left_url", "right_url"):
            if fetches and trial[view]:
                self._ask("GET", trial[view])

        judged = person.judge(truth.kind, truth.target_id, truth.target_side)
        width, height = (390, 844) if person.on_phone else (1440, 900)
        guess = {"trial": trial["trial"], "viewport_width": width, "viewport_height": height}
        if trial["state"] is not None:  # an attention check has no options
            if block.exposure_ms:
                self._ask("POST", f"{self.home}/looks", json=guess | {"look": str(uuid4())})
                guess["shown_ms"] = block.exposure_ms + person.chance.randrange(17)
            if block.advice:
                self.seconds += judged.response_ms / 1000
                told = self._ask("POST", f"{self.home}/advice", json=guess | judged._asdict())
                judged = person.advised(judged, told["advice"])
            # The site keeps only those of these that the block asks for.
            guess |= {
                "click": person.click(truth.outline if judged.choice == truth.target_side else []),
                "confidence": 1 + int(judged.sureness * (block.confidence or 0)),
                "reason": "A simulated reason.",
            }
        feedback = self._ask("POST", f"{self.home}/answers", json=guess | judged._asdict())
        if fetches and feedback["original_url"]:
            self._ask("GET", feedback["original_url"])
        person.times_told += feedback["correct"] is not None and truth.kind != "attention"
        self.seconds += judged.response_ms / 1000 + person.seconds(1)
        self.answered_after.append(self.seconds)

    def _set_times(self) -> None:
        """As if they had taken the time that they claim."""
        with transaction() as db:
            participant = db.get_one(Participant, self.id)
            began = participant.consented_at
            participant.finished_at = participant.finished_at and began + self.seconds * SECOND
            times = [
                {"participant_id": self.id, "number": number, "answered_at": began + after * SECOND}
                for number, after in enumerate(self.answered_after, 1)
            ]
            db.execute(update(Answer), times)

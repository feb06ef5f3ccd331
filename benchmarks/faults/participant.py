"""One participant, who knows only what the pages say, and notes all that the site acknowledges."""

import html
import json
import random
import re
import time
from uuid import uuid4

from benchmarks.faults.visitor import FORM, Visitor

OPEN_ENDED_ANSWERS, PICTURES_EVERY, DOUBLE_CLICKS_EVERY = 40, 20, 4


class Participant(Visitor):
    def take_part(self) -> None:
        self.home, self.id = self.crowd.home, uuid4().hex
        while (reply := self.ask(f"{self.home}?id={self.id}")).status == 200:
            self._send(reply.text, self.home)
        while (reply := self.ask(f"{self.home}/play")).status == 200:
            if setup := re.search(r'data-setup="(.*?)"', reply.text):
                setup = json.loads(html.unescape(setup[1]))
                self._play_trials(setup["step"], dict(setup["options"]))
            else:
                self._fill_in(reply.text)
        self.crowd.completed.append(self.id)

    def _send(self, page: str, path: str, fields: str = "") -> bool:
        """Whether it was acknowledged. After two tries, a person would load the page again."""
        action = html.unescape(re.findall(r'<form [^>]*action="[^"?]*(\?[^"]*)"', page)[0])
        body = "version=" + re.findall(r'name="version" value="(\w+)"', page)[0] + fields
        clicks = 2 if random.randrange(DOUBLE_CLICKS_EVERY) == 0 else 1
        replies = [self.ask(path + action, body, FORM, tries=2) for _ in range(clicks)]
        return any(reply and "stale" not in reply.location for reply in replies)

    def _fill_in(self, page: str) -> None:
        time.sleep(sum(map(int, re.findall(r'data-wait="(\d+)"', page))))
        note = uuid4().hex if 'name="q0"' in page else None
        if self._send(page, f"{self.home}/play", f"&q0={note}"):
            move = int(re.findall(r'name="version" value="(\d+)"', page)[0])
            self.crowd.forms[self.id, move] = note

    def _play_trials(self, step: int, options: dict) -> None:
        # A block's last turn moves them on, so if its reply is lost the next is of another step.
        while (turn := self._post("pairs", {}))["pairs"] and turn["step"] == step:
            for trial in turn["pairs"]:
                self._answer(trial, {} if trial["attention"] else options)
            if turn["total"] is None and trial["number"] >= OPEN_ENDED_ANSWERS:
                self._send(self.ask(f"{self.home}/results").text, f"{self.home}/finish")
                return

    def _answer(self, trial: dict, options: dict) -> None:
        if random.randrange(PICTURES_EVERY) == 0:
            self.ask(trial["url"] or trial["left_url"])
        choices = ["real", "fake"] if trial["url"] else ["left", "right"]
        guess = {"trial": trial["trial"], "choice": random.choice(choices), "response_ms": 900}
        kept = {}
        if "exposure_ms" in options:
            self._post("looks", guess | {"look": str(uuid4())})
            kept["shown_ms"] = random.randrange(500, 517)
        if "advice" in options:
            kept["first_choice"] = guess["choice"]
            guess["choice"] = self._post("advice", guess)["advice"]
        if "locate" in options and guess["choice"] != "real":
            guess["click"] = kept["click_x"], kept["click_y"] = random.randrange(101) / 100, 0.5
        if "confidence" in options:
            kept["confidence"] = random.randint(1, options["confidence"])
        if "why" in options:
            kept["reason"] = uuid4().hex
        self._post("answers", guess | kept)
        self.crowd.acknowledged[trial["trial"]] = kept | {"choice": guess["choice"]}
        if len(self.crowd.acknowledged) > self.crowd.wanted[0]:
            time.sleep(0.1)  # enough: leave the processor to the jobs

    def _post(self, route: str, body: dict) -> dict:
        return json.loads(self.ask(f"{self.home}/{route}", json.dumps(body)).text)

"""Simulated participants and uploaders. Like the site's own scripts, they try again."""

import http.client
import io
import json
import random
import threading
import time

import numpy as np
from PIL import Image

ANSWERS_EACH, PICTURES_EVERY = 100, 20
JSON, FORM = "application/json", "application/x-www-form-urlencoded"


class Stopped(Exception):
    pass


class Visitor:
    """Goes to either site, as behind a load balancer."""

    def __init__(self, crowd: "Crowd") -> None:
        self.crowd, self.cookies, self.connection = crowd, {}, None

    def ask(
        self, path: str, body: str | bytes | None = None, kind: str = JSON
    ) -> tuple[int, bytes]:
        while not self.crowd.stopping.is_set():
            port = random.choice(self.crowd.ports)
            self.connection = self.connection or http.client.HTTPConnection(
                "127.0.0.1", port, timeout=30
            )
            headers = {"content-type": kind, "cookie": "; ".join(self.cookies.values())}
            try:
                self.connection.request("GET" if body is None else "POST", path, body, headers)
                reply = self.connection.getresponse()
                content = reply.read()
            except (OSError, http.client.HTTPException):
                self.connection = None
            else:
                for cookie in reply.headers.get_all("set-cookie", ()):
                    self.cookies[cookie.split("=")[0]] = cookie.split(";")[0]
                if reply.status < 400:
                    return reply.status, content
                if reply.status != 503:
                    self.crowd.surprises.append((path, reply.status, content[-300:]))
                    raise Stopped
            time.sleep(0.3)
        raise Stopped


class Crowd:
    def __init__(self, ports: list[int], slug: str, answers: int, jobs: int) -> None:
        self.ports, self.home, self.wanted = ports, f"/s/{slug}", (answers, jobs)
        self.acknowledged: dict[str, str] = {}
        self.accepted: list[str] = []
        self.surprises: list[tuple] = []
        self.stopping = threading.Event()
        self.threads = [
            threading.Thread(target=self._repeat, args=(visit,), daemon=True)
            for visit in (*[self._play] * 4, self._upload)
        ]

    @property
    def has_done_enough(self) -> bool:
        return len(self.acknowledged) >= self.wanted[0] and len(self.accepted) >= self.wanted[1]

    def _repeat(self, visit) -> None:
        while not self.stopping.is_set():
            try:
                visit(Visitor(self))
            except Stopped:
                continue

    def _play(self, visitor: Visitor) -> None:
        visitor.ask(self.home)
        visitor.ask(self.home, "", FORM)
        for _ in range(ANSWERS_EACH // 2):
            for pair in json.loads(visitor.ask(f"{self.home}/pairs", "")[1])["pairs"]:
                if random.randrange(PICTURES_EVERY) == 0:
                    visitor.ask(f"/pairs/{pair['trial']}/left.jpg")
                choice = random.choice(["left", "right"])
                guess = {"trial": pair["trial"], "choice": choice, "response_ms": 900}
                visitor.ask(f"{self.home}/answers", json.dumps(guess))
                self.acknowledged[pair["trial"]] = choice
                if len(self.acknowledged) > self.wanted[0]:
                    time.sleep(0.1)  # enough: leave the processor to the jobs

    def _upload(self, visitor: Visitor) -> None:
        self.send_photo(visitor)
        time.sleep(1.2 if len(self.accepted) < self.wanted[1] else 5)

    def send_photo(self, visitor: Visitor) -> str:
        rng, file = np.random.default_rng(len(self.accepted)), io.BytesIO()
        Image.fromarray(rng.integers(255, size=(6, 8, 3), dtype=np.uint8)).resize((640, 64)).save(
            file, "PNG"
        )
        head = b'--edge\r\nContent-Disposition: form-data; name="photo"; filename="p"\r\n\r\n'
        body = head + file.getvalue() + b"\r\n--edge--\r\n"
        _, reply = visitor.ask("/api/v1/photos", body, "multipart/form-data; boundary=edge")
        self.accepted.append(photo := json.loads(reply)["id"])
        return photo

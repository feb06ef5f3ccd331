"""Simulated participants and uploaders."""

import io
import json
import threading
import time

import numpy as np
from PIL import Image

from benchmarks.faults.participant import Participant
from benchmarks.faults.visitor import Stopped, Visitor


class Crowd:
    def __init__(self, ports: list[int], slug: str, answers: int, jobs: int) -> None:
        self.ports, self.home, self.wanted = ports, f"/s/{slug}", (answers, jobs)
        self.acknowledged: dict[str, dict] = {}
        self.forms: dict[tuple[str, int], str | None] = {}
        self.completed: list[str] = []
        self.accepted: list[str] = []
        self.surprises: list[tuple] = []
        self.stopping = threading.Event()
        self.threads = [
            threading.Thread(target=self._repeat, args=(visit,), daemon=True)
            for visit in (*[Participant.take_part] * 4, self._upload)
        ]

    @property
    def has_done_enough(self) -> bool:
        return len(self.acknowledged) >= self.wanted[0] and len(self.accepted) >= self.wanted[1]

    def _repeat(self, visit) -> None:
        while not self.stopping.is_set():
            try:
                visit(Participant(self))
            except Stopped:
                continue
            except Exception as error:
                self.surprises.append((repr(error),))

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
        reply = visitor.ask("/api/v1/photos", body, "multipart/form-data; boundary=edge")
        self.accepted.append(photo := json.loads(reply.text)["id"])
        return photo

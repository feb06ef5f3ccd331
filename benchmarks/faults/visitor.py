"""A browser that, like the site's own scripts, tries again."""

import http.client
import random
import time
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from benchmarks.faults.crowd import Crowd

JSON, FORM = "application/json", "application/x-www-form-urlencoded"


class Stopped(Exception):
    pass


class Reply(NamedTuple):
    status: int
    text: str
    location: str


class Visitor:
    """Goes to either site, as behind a load balancer."""

    def __init__(self, crowd: "Crowd") -> None:
        self.crowd, self.cookies, self.connection = crowd, {}, None

    def ask(
        self, path: str, body: str | bytes | None = None, kind: str = JSON, tries: int = 10**9
    ) -> Reply | None:
        for _ in range(tries):
            if self.crowd.stopping.is_set():
                raise Stopped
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
                    return Reply(
                        reply.status,
                        content.decode(errors="replace"),
                        reply.getheader("location", ""),
                    )
                if reply.status != 503:
                    self.crowd.surprises.append((path, reply.status, content[-300:]))
                    raise Stopped
            time.sleep(0.3)
        return None

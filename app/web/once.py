"""Carries out a request once, however often it comes, and gives each copy the same reply.

Two requests are the same if they have the same key, sender, address and body. A form's key comes
from `form_keys`, and a program's from its `Idempotency-Key` header. A refusal is not kept, so
that sending again tries again.
"""

import hashlib
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field

import anyio
from fastapi import Request, Response
from python_multipart.multipart import parse_options_header
from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.ground.errors import Conflict, UserError
from app.security import replies
from app.web.form_keys import KEY_PARAMETER
from app.web.guards import FORM_BYTES
from app.web.visitors import SESSION_COOKIE, VISITOR_COOKIE, address_of

KEY_HEADER = "idempotency-key"
# Before a program has a cookie, little but its key tells it from another.
SHORTEST_KEY = 16
PATIENCE_SECONDS = 60


class Once:
    def __init__(
        self, app: ASGIApp, explain: Callable[[Request, Exception], Awaitable[Response]]
    ) -> None:
        self.app, self.explain = app, explain

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method", "GET") in ("GET", "HEAD") or not (key := _take_key(scope)):
            await self.app(scope, receive, send)
            return
        try:
            if len(key) < SHORTEST_KEY:
                raise UserError("An Idempotency-Key must be long and random, such as a UUID.")
            reply = await _Attempt(Request(scope, receive), key).reply_from(self.app)
        except (UserError, HTTPException, OperationalError) as error:
            await (await self.explain(Request(scope), error))(scope, receive, send)
        else:
            await reply.send_to(scope, send)


def _take_key(scope: Scope) -> str | None:
    request = Request(scope)
    if scope["query_string"] and (key := request.query_params.get(KEY_PARAMETER)):
        scope["query_string"] = request.url.remove_query_params(KEY_PARAMETER).query.encode()
        return key
    return request.headers.get(KEY_HEADER)


@dataclass
class _Reply:
    """Bytes are held as Latin-1, which gives each a character that JSON can carry."""

    status: int = 500
    headers: list[list[str]] = field(default_factory=list)
    body: str = ""
    new_visitor: str | None = None

    async def collect(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            self.headers = [[part.decode("latin-1") for part in one] for one in message["headers"]]
        self.body += message.get("body", b"").decode("latin-1")

    async def send_to(self, scope: Scope, send: Send) -> None:
        scope["new_visitor"] = self.new_visitor
        headers = [tuple(part.encode("latin-1") for part in one) for one in self.headers]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body.encode("latin-1")})

    def cookies(self) -> dict[str, str]:
        cookies = {VISITOR_COOKIE: self.new_visitor} if self.new_visitor else {}
        for name, value in self.headers:
            if name == "set-cookie":
                cookies |= cookie_parser(value.partition(";")[0])
        return cookies


class _BodyHash:
    """Leaves out the boundary between an upload's parts, which is new each time it is sent."""

    def __init__(self, content_type: str | None) -> None:
        self.boundary = parse_options_header(content_type)[1].get(b"boundary", b"")
        self.hash, self.tail = hashlib.sha256(), b""

    def add(self, chunk: bytes) -> None:
        joined = (self.tail + chunk).replace(self.boundary, b"")
        safe = max(0, len(joined) - len(self.boundary))  # the rest may be the start of a boundary
        self.hash.update(joined[:safe])
        self.tail = joined[safe:]

    def digest(self) -> bytes:
        whole = self.hash.copy()
        whole.update(self.tail)
        return whole.digest()


class _Attempt:
    """One copy of a request. Its turn comes when its whole body has, before the route can act."""

    def __init__(self, request: Request, key: str) -> None:
        self.request, self.key = request, key
        self.secret = self._secret(request.cookies)
        self.body = _BodyHash(request.headers.get("content-type"))
        self.unread: list[Message] = []
        self.more_to_come, self.has_turn = True, False
        self.earlier: _Reply | None = None

    async def reply_from(self, app: ASGIApp) -> _Reply:
        reply, scope = _Reply(), self.request.scope
        try:
            await self._read_ahead()
            if not self.earlier:
                await app(scope, self._receive, reply.collect)
                reply.new_visitor = scope.get("new_visitor")
            # The first copy of an upload may be what used up a limit, or filled the queue.
            if reply.status in (429, 503) and await run_in_threadpool(
                replies.was_sent, self.secret
            ):
                while self.more_to_come:
                    await self._next()
        finally:
            if self.has_turn:
                with anyio.CancelScope(shield=True), suppress(OperationalError):
                    await run_in_threadpool(self._end_turn, reply)
        if self.earlier:
            self.request.state.user = None  # there is nothing new for the staff's log
        return self.earlier or reply

    async def _read_ahead(self) -> None:
        """A route may ignore a plain form's body. An upload it reads, after checking access."""
        size = 0
        while self.more_to_come and size <= FORM_BYTES:
            self.unread.append(message := await self._next())
            size += len(message.get("body", b""))
        if message["type"] == "http.disconnect":
            raise UserError("This did not arrive whole, so it was not carried out.")

    async def _receive(self) -> Message:
        message = self.unread.pop(0) if self.unread else await self._next()
        if self.earlier:
            raise Conflict("This has been done.")  # stops the route, whose reply is dropped
        return message

    async def _next(self) -> Message:
        message = await self.request.receive()
        self.more_to_come = message.get("more_body", False)
        if message["type"] == "http.request":
            self.body.add(message.get("body", b""))
            if not self.more_to_come:
                await self._wait_for_turn()
        return message

    async def _wait_for_turn(self) -> None:
        started = time.monotonic()
        while not (
            found := await run_in_threadpool(replies.claim, self.secret, self.body.digest())
        ):
            waited = time.monotonic() - started
            if waited > PATIENCE_SECONDS:  # it may have been done by a process that then died
                raise Conflict(
                    "You sent this before, and it has not finished. Open the page again in a "
                    "moment to see whether it worked."
                )
            await anyio.sleep(0.03 + waited / 10)
        if isinstance(found, bytes):
            self.earlier = _Reply(**json.loads(found))
        else:
            self.has_turn = True

    def _end_turn(self, reply: _Reply) -> None:
        if reply.status >= 400:
            replies.release(self.secret)
        else:
            # A copy comes with the cookies that this reply sets, or without if the reply is lost.
            secrets = {self.secret, self._secret(self.request.cookies | reply.cookies())}
            replies.keep(sorted(secrets), self.body.digest(), json.dumps(asdict(reply)).encode())

    def _secret(self, cookies: dict[str, str]) -> str:
        request = self.request
        sender = [cookies.get(name, "") for name in (VISITOR_COOKIE, SESSION_COOKIE)]
        sender.append(request.headers.get("authorization", ""))
        wanted = [request.method, request.url.path, request.url.query]
        return json.dumps([self.key, sender if any(sender) else address_of(request), wanted])

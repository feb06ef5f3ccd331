"""Times every request, and records those by which staff change something."""

import logging
import re
import time

from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.ground.database import transaction
from app.operations.metrics import REQUESTS
from app.tables.operations import Action

log = logging.getLogger(__name__)

METHODS = ("GET", "HEAD", "POST", "DELETE")
SLOW_SECONDS = 5


def record_action(who: str, what: str, *, refused: bool = False) -> None:
    try:
        with transaction() as db:
            db.add(Action(who=who, what=what.replace("\0", "")[:500], refused=refused))
    except OperationalError:
        log.warning("An action by staff could not be recorded: the database is unreachable.")


class Recording:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), None

        async def send_recorded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                await _record(scope, message["status"], time.perf_counter() - started)
            await send(message)

        try:
            await self.app(scope, receive, send_recorded)
        except Exception:
            if scope["type"] == "http" and status is None:
                await _record(scope, 500, time.perf_counter() - started)
            raise


async def _record(scope: Scope, status: int, seconds: float) -> None:
    method = scope["method"] if scope["method"] in METHODS else "other"
    route = getattr(scope.get("route"), "path", "other")
    REQUESTS.labels(method, route, status).observe(seconds)
    if status >= 500 or seconds > SLOW_SECONDS:
        fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 3)}
        log.warning("%s %s gave %d after %.1f s", *fields.values(), extra={"fields": fields})
    state = scope.get("state", {})
    if method not in ("GET", "HEAD") and (user := state.get("user")):
        what = state.get("action") or _in_words(scope)
        await run_in_threadpool(record_action, user.email, what, refused=status >= 400)


def _in_words(scope: Scope) -> str:
    """For a route that does not say what it did: its name and its objects, as "Delete: scan 3"."""
    route, values = scope["route"], scope["path_params"]
    named = re.findall(r"(\w+)/{(\w+)", route.path)
    things = [
        f"{re.sub('ies$', 'y', kind).removesuffix('s')} {values[name]}" for kind, name in named
    ]
    where = ", ".join(things or route.path.split("/")[2:3])
    return f"{route.name.replace('_', ' ').capitalize()}: {where}".removesuffix(": ")

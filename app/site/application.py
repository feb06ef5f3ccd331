"""Puts the site together."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from urllib.parse import quote

import anyio.to_thread
import psycopg
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from app.accounts.access import SignInNeeded
from app.ground.database import POOL_SIZE
from app.ground.errors import NotFound, Unavailable, Unreadable, UserError, first_problem
from app.ground.paths import STATIC
from app.operations.recording import Recording
from app.site import housekeeping
from app.site.features import APIS, FEATURES, PAGES
from app.web.guards import Guards
from app.web.once import Once
from app.web.pages import error_response, redirect, wants_json

log = logging.getLogger(__name__)

NO_SUCH_PAGE = "There is no page at this address."


@asynccontextmanager
async def _lifespan(_site: FastAPI) -> AsyncIterator[None]:
    anyio.to_thread.current_default_thread_limiter().total_tokens = POOL_SIZE
    with housekeeping.repeatedly(housekeeping.do_chores):
        yield


def create_site() -> FastAPI:
    site = FastAPI(
        title="Deep Angel",
        version=version("deepangel"),
        lifespan=_lifespan,
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # FastAPI's viewers load their scripts from a CDN
        redoc_url=None,
    )
    for router in PAGES:
        site.include_router(router, include_in_schema=False)
    for router in APIS:
        site.include_router(router)
    site.mount("/static", StaticFiles(directory=STATIC))
    site.add_middleware(Once, _explain)
    site.add_middleware(Guards, FEATURES)
    site.add_middleware(Recording)
    known = (
        UserError,
        RequestValidationError,
        HTTPException,
        OperationalError,
        psycopg.OperationalError,
    )
    for kind in (*known, Exception):
        site.add_exception_handler(kind, _explain)
    return site


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, SignInNeeded) and not wants_json(request):
        wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
        return redirect(f"/sign-in?then={quote(wanted)}" if request.method == "GET" else "/sign-in")
    return error_response(request, _as_user_error(error))


def _as_user_error(error: Exception) -> UserError:
    if isinstance(error, UserError):
        return error
    if isinstance(error, RequestValidationError):
        in_path = error.errors()[0]["loc"][0] == "path"
        return NotFound(NO_SUCH_PAGE) if in_path else Unreadable(first_problem(error.errors()))
    if isinstance(error, OperationalError | psycopg.OperationalError):
        log.warning("The database is unreachable: %s", str(error).partition("\n")[0])
        return Unavailable("We cannot reach our database right now. Please try again in a moment.")
    explained = UserError("Something went wrong on our side. Please try again.")
    explained.status = 500
    if isinstance(error, HTTPException):
        explained = UserError(NO_SUCH_PAGE if error.status_code == 404 else error.detail)
        explained.status = error.status_code
    return explained

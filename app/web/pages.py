"""Rendering pages and errors, and the parameter types that routes share."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, Form, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, StreamingResponse
from starlette.datastructures import FormData

from app.ground.errors import UserError
from app.ground.templating import templates
from app.web.form_keys import with_keys
from app.web.versions import Stale
from app.web.visitors import site_url

# PostgreSQL's text cannot hold a NUL, and its integer ends at 2³¹.
NO_NUL = r"^[^\x00]*$"
Text = Annotated[str, Form(max_length=1000, pattern=NO_NUL)]
Ticked = Annotated[bool, Form()]
RowId = Annotated[int, Path(ge=1, lt=2**31)]
PageNumber = Annotated[int, Query(alias="page", ge=1, le=100_000)]
SLUG = r"^[a-z0-9-]{1,60}$"
Slug = Annotated[str, Path(pattern=SLUG)]

MEDIA_TYPES = {
    "csv": "text/csv",
    "txt": "text/plain",
    "yaml": "application/yaml",
    "md": "text/markdown",
    "tex": "application/x-tex",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "html": "text/html",
    "json": "application/json",
    "zip": "application/zip",
    "parquet": "application/vnd.apache.parquet",
    "png": "image/png",
    "jpg": "image/jpeg",
}


def page(
    request: Request, template: str, error: UserError | None = None, /, **context: Any
) -> Response:
    user, request.state.refused = getattr(request.state, "user", None), error is not None
    html = templates.get_template(template).render(
        request=request, site_url=site_url(request), user=user, error=error, **context
    )
    return HTMLResponse(with_keys(request, html), error.status if error else 200)


def text_in(form: FormData, field: str) -> str:
    return str(form.get(field, "")).replace("\0", "").strip()


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303)


def picture(content: bytes, media_type: str = "image/jpeg") -> Response:
    return Response(content, media_type=media_type)


def attachment(content: bytes | str | AsyncIterator[bytes], name: str) -> Response:
    """`name` is ours, or has been checked: it goes into a header."""
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    media_type = MEDIA_TYPES[name.rpartition(".")[2]]
    if isinstance(content, bytes | str):
        return Response(content, headers=headers, media_type=media_type)
    return StreamingResponse(content, headers=headers, media_type=media_type)


def wants_json(request: Request) -> bool:
    accepts = request.headers.get("accept", "")
    return request.url.path.startswith("/api/") or accepts.startswith("application/json")


def error_response(request: Request, error: UserError) -> Response:
    if wants_json(request):
        response: Response = JSONResponse({"error": str(error)}, error.status)
    else:
        response = page(request, "error.html", error, stale=isinstance(error, Stale))
    if error.status in (429, 503):
        response.headers["retry-after"] = "60"
    return response


async def _fields(request: Request) -> dict[str, str]:
    return {name: str(value) for name, value in (await request.form(max_files=0)).items()}


Fields = Annotated[dict[str, str], Depends(_fields)]

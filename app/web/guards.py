"""What every request passes through: a check of its origin and size, and safe headers."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, Response
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.ground.errors import Forbidden, TooLarge, UserError
from app.ground.settings import settings
from app.web.feature import Feature
from app.web.pages import error_response
from app.web.visitors import VISITOR_COOKIE, YEAR, set_cookie

FORM_BYTES = 1_000_000
POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'; form-action 'self'"
)
HEADERS = [
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def comes_from_elsewhere(request: Request) -> bool:
    """Browsers say where a request was made, which stops forgery without tokens in forms."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")


class Guards:
    def __init__(self, app: ASGIApp, features: Sequence[Feature]) -> None:
        self.app = app
        self.probes = {path for feature in features for path in feature.probes}
        self.upload_limits = [
            (compile_path(pattern)[0], limit)
            for feature in features
            for pattern, limit in feature.upload_limits.items()
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_extra_headers(scope, message)]
            await send(message)

        request, path = Request(scope), scope["path"]
        uploads = self.upload_limits if scope["method"] == "POST" else ()
        files = next((limit for route, limit in uploads if route.match(path)), 0)
        limit = files + FORM_BYTES
        if path not in self.probes and (refusal := _refusal(request, limit)):
            await error_response(request, refusal)(scope, receive, send_guarded)
        else:
            await self.app(scope, _limited(receive, limit), send_guarded)


def _refusal(request: Request, limit: int) -> UserError | None:
    url = settings().public_url
    if url and request.url.hostname != urlsplit(str(url)).hostname:
        return UserError(f"This site is at {url}")
    if request.method in ("GET", "HEAD"):
        return None
    if comes_from_elsewhere(request):
        return Forbidden("This request came from another site, so it was not carried out.")
    if int(request.headers.get("content-length", 0)) > limit:
        return _too_large(limit)
    return None


def _too_large(limit: int) -> TooLarge:
    megabytes = max(limit - FORM_BYTES, FORM_BYTES) // 10**6
    return TooLarge(f"That is too large to send. The limit is {megabytes:,} MB.")


def _limited(receive: Receive, limit: int) -> Receive:
    """A chunked body states no length, so it is counted as it arrives."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, str(_too_large(limit)))
        return message

    return counting


def _extra_headers(scope: Scope, message: Message) -> list[tuple[bytes, bytes]]:
    extra = list(HEADERS)
    if all(name != b"cache-control" for name, _ in message["headers"]):
        # Static files are revalidated, so that an upgrade shows at once. All else may be private.
        static = scope["path"].startswith("/static/")
        extra.append((b"cache-control", b"no-cache" if static else b"no-store, no-transform"))
    if token := scope.get("new_visitor"):
        carrier = Response()
        set_cookie(Request(scope), carrier, VISITOR_COOKIE, token, YEAR)
        extra.append(carrier.raw_headers[-1])
    return extra

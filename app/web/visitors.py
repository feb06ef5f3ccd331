"""Who is asking, as far as an anonymous site knows."""

import ipaddress
import re
from dataclasses import dataclass
from datetime import timedelta

from fastapi import Request, Response

from app.ground.settings import settings
from app.security.keys import new_token, token_hash

VISITOR_COOKIE = "visitor"
SESSION_COOKIE = "session"
YEAR = timedelta(days=365)


def visitor_of(request: Request) -> str:
    """A hash of the visitor's random cookie. `Guards` sets the cookie when one is made here."""
    token = request.cookies.get(VISITOR_COOKIE, "")
    if not re.fullmatch(r"[\w-]{32}", token, re.ASCII):
        token = request.scope.setdefault("new_visitor", new_token())
    return token_hash(token)


def address_of(request: Request) -> str:
    """The client's IP address; for IPv6 its /64, within which one machine may change address."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))


@dataclass(frozen=True)
class Asker:
    """The two things that a rate limit counts by."""

    visitor: str
    address: str


def asker_of(request: Request) -> Asker:
    return Asker(visitor_of(request), address_of(request))


def device_of(request: Request) -> str:
    agent = request.headers.get("user-agent", "").lower()
    if "ipad" in agent or "tablet" in agent or ("android" in agent and "mobile" not in agent):
        return "tablet"
    return "phone" if "mobi" in agent or "iphone" in agent else "desktop"


def site_url(request: Request) -> str:
    """With a slash at its end."""
    return str(settings().public_url or request.base_url)


def set_cookie(
    request: Request, response: Response, name: str, value: str, age: timedelta, path: str = "/"
) -> None:
    secure = site_url(request).startswith("https:")
    seconds = int(age.total_seconds())
    response.set_cookie(
        name, value, seconds, path=path, secure=secure, httponly=True, samesite="lax"
    )

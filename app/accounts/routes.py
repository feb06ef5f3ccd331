"""Signing in and out, one-time links, and one's own password and API tokens."""

import re

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from app.accounts import service, staff
from app.accounts.access import Researcher
from app.ground.errors import UserError
from app.security.keys import token_hash
from app.tables.accounts import User
from app.web.pages import Text, Ticked, page, redirect
from app.web.transactions import Db
from app.web.visitors import SESSION_COOKIE, address_of, set_cookie

router = APIRouter()


def _signed_in(request: Request, db: Session, user: User, action: str, then: str) -> Response:
    request.state.user, request.state.action = user, action
    response = redirect(
        then if re.fullmatch(r"/(research|admin)[\w/?&=%.-]*", then) else "/research"
    )
    token = service.issue(db, user, "session")
    set_cookie(request, response, SESSION_COOKIE, token, service.SESSION_LENGTH)
    return response


@router.get("/sign-in")
def sign_in_form(request: Request, then: str = "") -> Response:
    return page(request, "accounts/sign_in.html", then=then)


@router.post("/sign-in")
def sign_in(request: Request, db: Db, email: Text, password: Text, then: Text = "") -> Response:
    try:
        user = service.sign_in(db, email, password, address_of(request))
    except UserError as error:
        return page(request, "accounts/sign_in.html", error, then=then, email=email)
    return _signed_in(request, db, user, "Signed in", then)


@router.post("/sign-out")
def sign_out(request: Request, db: Db, user: Researcher) -> Response:
    request.state.action = "Signed out"
    service.revoke(db, user, token_hash(request.cookies[SESSION_COOKIE]))
    response = redirect("/")
    response.delete_cookie(SESSION_COOKIE)
    return response


def _welcome_page(
    request: Request, db: Session, token: str, error: UserError | None = None, email: str = ""
) -> Response:
    invitation = staff.invitation(db, token)
    existing = service.user_with(db, invitation.email)
    return page(
        request,
        "accounts/welcome.html",
        error,
        invitation=invitation,
        email=email,
        existing=existing,
        tokens=service.api_tokens(db, existing) if existing else [],
    )


@router.get("/welcome/{token}")
def welcome_form(request: Request, db: Db, token: str) -> Response:
    return _welcome_page(request, db, token)


@router.post("/welcome/{token}")
def welcome(
    request: Request,
    db: Db,
    token: str,
    password: Text,
    email: Text = "",
    revoke_tokens: Ticked = False,
) -> Response:
    try:
        user = staff.accept(db, token, email, password, address_of(request))
    except UserError as error:
        return _welcome_page(request, db, token, error, email)
    if revoke_tokens:
        service.revoke_all(db, user, "api")
    return _signed_in(
        request, db, user, f"Set a password by link, and signed in as {user.role}", ""
    )


@router.get("/research/account")
def own_account(request: Request, _: Researcher, changed: bool = False) -> Response:
    return page(request, "accounts/own.html", changed=changed)


@router.post("/research/account")
def change_password(
    request: Request, db: Db, user: Researcher, current: Text, password: Text
) -> Response:
    try:
        user = service.change_password(db, user, current, password, address_of(request))
    except UserError as error:
        return page(request, "accounts/own.html", error)
    return _signed_in(request, db, user, "Changed their password", "/research/account?changed=1")


@router.get("/research/tokens")
def tokens(request: Request, db: Db, user: Researcher) -> Response:
    return page(request, "accounts/tokens.html", tokens=service.api_tokens(db, user))


@router.post("/research/tokens")
def new_token(request: Request, db: Db, user: Researcher, name: Text) -> Response:
    request.state.action = f"Made the API token “{name[:80]}”"
    token = service.issue(db, user, "api", name[:80])
    mine = service.api_tokens(db, user)
    return page(request, "accounts/tokens.html", tokens=mine, new_token=token)


@router.post("/research/tokens/revoke")
def revoke_token(request: Request, db: Db, user: Researcher, hashed: Text) -> Response:
    request.state.action = "Revoked an API token"
    service.revoke(db, user, hashed)
    return redirect("/research/tokens")

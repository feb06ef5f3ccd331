"""Signing in and out, one-time links, API tokens, and the admins' list of accounts."""

import re
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from app.accounts import service
from app.accounts.access import Researcher, admin
from app.ground.errors import UserError
from app.security import throttle
from app.security.keys import token_hash
from app.tables.accounts import Role
from app.web.pages import RowId, Text, page, redirect
from app.web.transactions import Db
from app.web.visitors import SESSION_COOKIE, address_of, set_cookie, site_url

router = APIRouter()
admin_router = APIRouter(prefix="/admin/accounts", dependencies=[Depends(admin)])

SIGN_IN_WINDOW = timedelta(minutes=15)


def _signed_in(request: Request, token: str, destination: str) -> Response:
    ours = re.fullmatch(r"/(research|admin)[\w/?&=%.-]*", destination)
    response = redirect(destination if ours else "/research")
    set_cookie(request, response, SESSION_COOKIE, token, service.SESSION_LENGTH)
    return response


@router.get("/sign-in")
def sign_in_form(request: Request, then: str = "") -> Response:
    return page(request, "accounts/sign_in.html", then=then)


@router.post("/sign-in")
def sign_in(request: Request, db: Db, email: Text, password: Text, then: Text = "") -> Response:
    try:
        throttle.spend("sign-in attempts", address_of(request), 50, SIGN_IN_WINDOW)
        throttle.spend("sign-in attempts", email.strip().lower(), 15, SIGN_IN_WINDOW)
        token = service.sign_in(db, email, password)
    except UserError as error:
        return page(request, "accounts/sign_in.html", error, then=then, email=email)
    return _signed_in(request, token, then)


@router.post("/sign-out")
def sign_out(request: Request, db: Db, user: Researcher) -> Response:
    service.revoke(db, user, token_hash(request.cookies[SESSION_COOKIE]))
    response = redirect("/")
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/welcome/{token}")
def welcome_form(request: Request, db: Db, token: str) -> Response:
    return page(request, "accounts/welcome.html", invitation=service.invitation(db, token))


@router.post("/welcome/{token}")
def welcome(request: Request, db: Db, token: str, password: Text, email: Text = "") -> Response:
    invitation = service.invitation(db, token)
    try:
        session = service.accept(db, token, email, password)
    except UserError as error:
        return page(request, "accounts/welcome.html", error, invitation=invitation, email=email)
    return _signed_in(request, session, "/research")


@router.get("/research/tokens")
def tokens(request: Request, db: Db, user: Researcher) -> Response:
    return page(request, "accounts/tokens.html", tokens=service.api_tokens(db, user))


@router.post("/research/tokens")
def new_token(request: Request, db: Db, user: Researcher, name: Text) -> Response:
    token = service.issue(db, user, "api", name[:80])
    mine = service.api_tokens(db, user)
    return page(request, "accounts/tokens.html", tokens=mine, new_token=token)


@router.post("/research/tokens/revoke")
def revoke_token(db: Db, user: Researcher, hashed: Text) -> Response:
    service.revoke(db, user, hashed)
    return redirect("/research/tokens")


@admin_router.get("")
def accounts(request: Request, db: Db) -> Response:
    return page(request, "accounts/list.html", accounts=service.everyone(db))


@admin_router.post("")
def invite(request: Request, db: Db, email: Text, role: Annotated[Role, Form()]) -> Response:
    request.state.action = f"Invited {email} as {role}"
    link = f"{site_url(request)}welcome/{service.invite(db, email, role)}"
    everyone = service.everyone(db)
    return page(
        request, "accounts/list.html", accounts=everyone, invitation_url=link, invited=email
    )


@admin_router.post("/{user_id}/remove")
def remove(request: Request, db: Db, user_id: RowId) -> Response:
    request.state.action = f"Removed the account of {service.remove(db, user_id).email}"
    return redirect("/admin/accounts")

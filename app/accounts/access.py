"""Who may do what. Every route names one of these rules."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.accounts import service
from app.ground.database import transaction
from app.ground.errors import Forbidden, UserError
from app.tables.accounts import User
from app.web.visitors import SESSION_COOKIE


class SignInNeeded(UserError):
    status = 401


def researcher(request: Request) -> User:
    with transaction() as db:
        user = service.holder_of(db, request.cookies.get(SESSION_COOKIE, ""), "session")
    if user is None:
        raise SignInNeeded("Please sign in.")
    request.state.user = user
    return user


def admin(user: Annotated[User, Depends(researcher)]) -> User:
    if not user.is_admin:
        raise Forbidden("This page is for admins.")
    return user


def token_holder(
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> User:
    with transaction() as db:
        user = service.holder_of(db, bearer.credentials if bearer else "", "api")
    if user is None:
        raise SignInNeeded("Send a valid token as `Authorization: Bearer TOKEN`.")
    return user


Researcher = Annotated[User, Depends(researcher)]
Admin = Annotated[User, Depends(admin)]

"""The admins' list of accounts and invitations."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from sqlalchemy.orm import Session

from app.accounts import service, staff
from app.accounts.access import Admin, admin
from app.ground.errors import UserError
from app.tables.accounts import Role, User
from app.web.pages import RowId, Text, page, redirect
from app.web.transactions import Db
from app.web.versions import Shown
from app.web.visitors import site_url

HOME = "/admin/accounts"
router = APIRouter(prefix=HOME, dependencies=[Depends(admin)])

ChosenRole = Annotated[Role, Form()]


def _list(request: Request, db: Session, error: UserError | None = None, **news: Any) -> Response:
    everyone = {"accounts": staff.accounts(db), "invitations": staff.invitations(db)}
    return page(request, "accounts/list.html", error, **everyone, **news)


@router.get("")
def accounts(request: Request, db: Db) -> Response:
    return _list(request, db)


@router.post("")
def invite(
    request: Request, db: Db, by: Admin, email: Text, role: ChosenRole = "researcher"
) -> Response:
    try:
        email = staff.checked_email(email)
    except UserError as error:
        return _list(request, db, error, typed=email)
    return _new_link(request, db, by, email, role)


@router.post("/{user_id}/reset")
def reset_password(request: Request, db: Db, by: Admin, user_id: RowId) -> Response:
    return _new_link(request, db, by, staff.to_change(db, user_id, by).email, "researcher")


def _new_link(request: Request, db: Session, by: User, email: str, role: Role) -> Response:
    link = f"{site_url(request)}welcome/{staff.invite(db, email, role, by)}"
    existing = service.user_with(db, email)
    request.state.action = staff.described(email, role, existing)
    return _list(request, db, invitation_url=link, invited=email, existing=existing)


@router.post("/invitations/cancel")
def cancel_invitation(request: Request, db: Db, by: Admin, hashed: Text) -> Response:
    cancelled = staff.cancel(db, hashed, by)
    request.state.action = f"Cancelled the link for {cancelled.email or 'the first admin'}"
    return redirect(HOME)


@router.post("/{user_id}/role")
def change_role(
    request: Request, db: Db, by: Admin, user_id: RowId, role: ChosenRole, shown: Shown = None
) -> Response:
    user = staff.change_role(db, user_id, role, by, shown)
    request.state.action = f"Changed the role of {user.email} to {role}"
    return redirect("/research" if user.id == by.id and not user.is_admin else HOME)


@router.post("/{user_id}/remove")
def remove(request: Request, db: Db, by: Admin, user_id: RowId, shown: Shown = None) -> Response:
    request.state.action = f"Removed the account of {staff.remove(db, user_id, by, shown).email}"
    return redirect(HOME)

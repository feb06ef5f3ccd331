"""Invitations, sign-in and tokens."""

import re
from datetime import timedelta
from functools import cache

from pwdlib import PasswordHash
from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from app.ground.errors import Conflict, Forbidden, NotFound, UserError
from app.security.keys import new_token, token_hash
from app.tables.accounts import Credential, Invitation, Role, User

SESSION_LENGTH = timedelta(days=14)
INVITATION_LENGTH = timedelta(days=7)
MIN_PASSWORD = 10

_passwords = PasswordHash.recommended()


def first_admin_token(db: Session) -> str | None:
    """A new set-up link while there is no admin. All of them lapse once there is one."""
    if db.scalar(select(exists().where(User.role == "admin"))):
        return None
    return _new_invitation(db, None, "admin")


def invite(db: Session, email: str, role: Role | None) -> str:
    """A link that creates this account or, if it exists, gives it a new password."""
    email = _checked_email(email)
    db.execute(delete(Invitation).where(Invitation.email == email))
    user = _user_with(db, email)
    if user and role and role != user.role:
        _keep_an_admin(db, user)
    return _new_invitation(db, email, role or (user.role if user else "researcher"))


def _new_invitation(db: Session, email: str | None, role: str) -> str:
    token, expires_at = new_token(), func.now() + INVITATION_LENGTH
    db.add(Invitation(token_hash=token_hash(token), email=email, role=role, expires_at=expires_at))
    return token


def invitation(db: Session, token: str) -> Invitation:
    valid = select(Invitation).where(
        Invitation.token_hash == token_hash(token), Invitation.expires_at > func.now()
    )
    found = db.scalar(valid.with_for_update())
    if found is None:
        raise NotFound(
            "This link has been used already, or has expired. Ask an admin for a new one."
        )
    return found


def accept(db: Session, token: str, email: str, password: str) -> str:
    """Use up the link, and return a session's token."""
    invited = invitation(db, token)
    email = invited.email or _checked_email(email)
    if len(password) < MIN_PASSWORD:
        raise UserError(f"Choose a password of at least {MIN_PASSWORD} characters.")
    user = _user_with(db, email) or User(email=email)
    user.role, user.password_hash = invited.role, _passwords.hash(password)
    db.add(user)
    db.delete(invited)
    db.flush()
    db.execute(delete(Credential).where(Credential.user_id == user.id))
    if user.is_admin:
        db.execute(delete(Invitation).where(Invitation.email.is_(None)))
    return issue(db, user, "session")


def sign_in(db: Session, email: str, password: str) -> str:
    user = _user_with(db, email.strip().lower())
    # An unknown address costs a hash too, so the reply's timing does not tell who has an account.
    matches = _passwords.verify(password, user.password_hash if user else _decoy_hash())
    if user is None or not matches:
        raise Forbidden("That email address and password do not match.")
    return issue(db, user, "session")


def issue(db: Session, user: User, kind: str, name: str | None = None) -> str:
    token = new_token()
    expires_at = func.now() + SESSION_LENGTH if kind == "session" else None
    db.add(
        Credential(
            token_hash=token_hash(token),
            user_id=user.id,
            kind=kind,
            name=name,
            expires_at=expires_at,
        )
    )
    return token


def holder_of(db: Session, token: str, kind: str) -> User | None:
    current = func.coalesce(Credential.expires_at > func.now(), True)
    match = (Credential.token_hash == token_hash(token)) & (Credential.kind == kind)
    return db.scalar(select(User).join(Credential).where(match, current))


def revoke(db: Session, user: User, hashed: str) -> None:
    db.execute(delete(Credential).filter_by(token_hash=hashed, user_id=user.id))


def api_tokens(db: Session, user: User) -> list[Credential]:
    mine = select(Credential).filter_by(user_id=user.id, kind="api")
    return list(db.scalars(mine.order_by(Credential.created_at)))


def everyone(db: Session) -> list[User]:
    return list(db.scalars(select(User).order_by(User.email)))


def remove(db: Session, user_id: int) -> User:
    user = db.get(User, user_id)
    if user is None:
        raise NotFound("There is no such account.")
    _keep_an_admin(db, user)
    db.execute(delete(Invitation).where(Invitation.email == user.email))
    db.delete(user)
    return user


def forget_expired(db: Session) -> None:
    for table in (Credential, Invitation):
        db.execute(delete(table).where(table.expires_at <= func.now()))


def _keep_an_admin(db: Session, leaving: User) -> None:
    admins = db.scalars(select(User.id).where(User.role == "admin").with_for_update()).all()
    if list(admins) == [leaving.id]:
        raise Conflict("This is the only admin. Invite another one first.")


def _user_with(db: Session, email: str) -> User | None:
    return db.scalar(select(User).where(User.email == email))


def _checked_email(email: str) -> str:
    email = email.strip().lower()
    if len(email) > 254 or not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
        raise UserError("That does not look like an email address.")
    return email


@cache
def _decoy_hash() -> str:
    return _passwords.hash(new_token())

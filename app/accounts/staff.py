"""Who has an account, in which role, and who is invited. A site never loses its last admin.

`by` is the admin who acts, or None for the command line.
"""

import re
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from app.accounts import service
from app.ground.errors import Conflict, Forbidden, NotFound, UserError
from app.security import throttle
from app.security.keys import new_token, token_hash
from app.tables.accounts import Credential, Invitation, Role, User
from app.web.versions import Stale, require_shown, version_of

INVITATION_LENGTH = timedelta(days=7)


@dataclass(frozen=True)
class Account:
    """A user, and what would go with them."""

    user: User
    tokens: int
    invitations: int

    @property
    def version(self) -> str:
        return version_of(self.user.role, self.tokens, self.invitations)


def accounts(db: Session) -> list[Account]:
    tokens = select(func.count()).where(Credential.user_id == User.id, Credential.kind == "api")
    invitations = select(func.count()).where(Invitation.author_id == User.id)
    rows = select(User, tokens.scalar_subquery(), invitations.scalar_subquery())
    return [Account(*row) for row in db.execute(rows.order_by(User.email))]


def change_role(
    db: Session, user_id: int, role: Role, by: User | None, shown: str | None = None
) -> User:
    user = to_change(db, user_id, by, shown)
    if role == "admin":
        _end_set_up(db)
    else:
        _keep_an_admin(db, user)
        db.execute(delete(Invitation).filter_by(author_id=user.id))
    user.role = role
    return user


def remove(db: Session, user_id: int, by: User, shown: str | None) -> User:
    """Their sessions, tokens and the links that they made go by their foreign keys."""
    user = to_change(db, user_id, by, shown)
    _keep_an_admin(db, user)
    db.execute(delete(Invitation).filter_by(email=user.email))
    db.delete(user)
    return user


def first_admin_token(db: Session) -> str | None:
    """A new set-up link while there is no admin. All of them lapse once there is one."""
    _take_turn(db)
    if db.scalar(select(exists().where(User.role == "admin"))):
        return None
    return _new_invitation(db, None, "admin", None)


def invite(db: Session, email: str, role: Role, by: User | None = None) -> str:
    """A link that creates this account in this role or, if it exists, only sets its password."""
    _take_turn(db, by)
    email = checked_email(email)
    db.execute(delete(Invitation).filter_by(email=email))
    return _new_invitation(db, email, role, by)


def described(email: str, role: Role, existing: User | None) -> str:
    """An invitation, for the log."""
    if existing:
        return f"Made a link to reset the password of {email}"
    return f"Invited {email} as {role}"


def invitations(db: Session) -> list[Invitation]:
    pending = select(Invitation).where(Invitation.expires_at > func.now())
    return list(db.scalars(pending.order_by(Invitation.expires_at)))


def cancel(db: Session, hashed: str, by: User) -> Invitation:
    _take_turn(db, by)
    found = db.get(Invitation, hashed)
    if found is None:
        raise Stale("This link is no longer pending: it has been used, replaced or cancelled.")
    db.delete(found)
    return found


def invitation(db: Session, token: str) -> Invitation:
    valid = select(Invitation).where(Invitation.expires_at > func.now())
    found = db.scalar(valid.filter_by(token_hash=token_hash(token)))
    if found is None:
        raise NotFound(
            "This link has been used or cancelled, or has expired. Ask an admin for a new one."
        )
    return found


def accept(db: Session, token: str, email: str, password: str, address: str) -> User:
    """Use up the link. It lifts a lock-out, which is often why it was asked for."""
    _take_turn(db)
    invited = invitation(db, token)
    email = invited.email or checked_email(email)
    user = service.user_with(db, email) or User(email=email, role=invited.role)
    service.set_password(db, user, password)
    if invited.email is None:
        user.role = "admin"
    if user.is_admin:
        _end_set_up(db)
    throttle.forgive(db, service.ATTEMPTS, email, address)
    return user


def checked_email(email: str) -> str:
    email = email.strip().lower()
    if len(email) > 254 or not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
        raise UserError("That does not look like an email address.")
    return email


def _take_turn(db: Session, by: User | None = None) -> None:
    """One change at a time, so that two admins cannot remove each other, or outlast their role."""
    db.execute(select(func.pg_advisory_xact_lock(func.hashtext("staff"))))
    if by and not db.scalar(select(exists().where(User.id == by.id, User.role == "admin"))):
        raise Forbidden("You are no longer an admin.")


def to_change(db: Session, user_id: int, by: User | None, shown: str | None = None) -> User:
    _take_turn(db, by)
    account = next((one for one in accounts(db) if one.user.id == user_id), None)
    if account is None:
        raise NotFound("There is no such account. It may have been removed.")
    require_shown(shown, account.version, "This account")
    return account.user


def _keep_an_admin(db: Session, leaving: User) -> None:
    others = exists().where(User.role == "admin", User.id != leaving.id)
    if leaving.is_admin and not db.scalar(select(others)):
        raise Conflict("This is the only admin. Make someone else an admin first.")


def _end_set_up(db: Session) -> None:
    db.execute(delete(Invitation).filter_by(email=None))


def _new_invitation(db: Session, email: str | None, role: Role, by: User | None) -> str:
    token = new_token()
    db.add(
        Invitation(
            token_hash=token_hash(token),
            email=email,
            role=role,
            author_id=by.id if by else None,
            expires_at=func.now() + INVITATION_LENGTH,
        )
    )
    return token

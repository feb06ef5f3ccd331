"""Passwords, sessions and API tokens."""

from datetime import timedelta
from functools import cache

from pwdlib import PasswordHash
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.ground.errors import Forbidden, UserError
from app.security import throttle
from app.security.keys import new_token, token_hash
from app.tables.accounts import Credential, Invitation, User

SESSION_LENGTH = timedelta(days=14)
MIN_PASSWORD = 10
ATTEMPTS, ATTEMPT_WINDOW = "sign-in attempts", timedelta(minutes=15)

_passwords = PasswordHash.recommended()


def sign_in(db: Session, email: str, password: str, address: str) -> User:
    email = email.strip().lower()
    throttle.spend(ATTEMPTS, address, 50, ATTEMPT_WINDOW)
    throttle.spend(ATTEMPTS, email, 15, ATTEMPT_WINDOW)
    user = user_with(db, email)
    # An unknown address costs a hash too, so the reply's timing does not tell who has an account.
    matches = _passwords.verify(password, user.password_hash if user else _decoy_hash())
    if user is None or not matches:
        raise Forbidden("That email address and password do not match.")
    throttle.forgive(db, ATTEMPTS, email)
    return user


def change_password(db: Session, user: User, current: str, new: str, address: str) -> User:
    try:
        user = sign_in(db, user.email, current, address)
    except Forbidden:
        raise Forbidden("That is not your current password.") from None
    set_password(db, user, new)
    return user


def set_password(db: Session, user: User, password: str) -> None:
    """Ends the account's sessions, and any link that would reset it. API tokens stay."""
    if len(password) < MIN_PASSWORD:
        raise UserError(f"Choose a password of at least {MIN_PASSWORD} characters.")
    user.password_hash = _passwords.hash(password)
    db.add(user)
    db.flush()
    revoke_all(db, user, "session")
    db.execute(delete(Invitation).filter_by(email=user.email))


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


def revoke_all(db: Session, user: User, kind: str) -> None:
    db.execute(delete(Credential).filter_by(user_id=user.id, kind=kind))


def api_tokens(db: Session, user: User) -> list[Credential]:
    mine = select(Credential).filter_by(user_id=user.id, kind="api")
    return list(db.scalars(mine.order_by(Credential.created_at)))


def user_with(db: Session, email: str | None) -> User | None:
    return db.scalar(select(User).where(User.email == email))


def forget_expired(db: Session) -> None:
    for table in (Credential, Invitation):
        db.execute(delete(table).where(table.expires_at <= func.now()))


@cache
def _decoy_hash() -> str:
    return _passwords.hash(new_token())

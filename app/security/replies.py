"""Replies kept for requests that come again. They may hold tokens, so they are encrypted.

A form's `secret` is made of its key and its sender's cookies, which are stored nowhere. A copy
of the database therefore opens none of them.
"""

import hmac
import secrets
from collections.abc import Iterable
from datetime import timedelta

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import delete, func, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.ground.database import transaction
from app.security.keys import token_hash
from app.tables.security import SentForm

# As long as an invitation lasts, so that the page with its link can be reloaded to the end.
KEPT_FOR = timedelta(days=7)
NONCE_BYTES = 12


def was_sent(secret: str) -> bool:
    with transaction() as db:
        return db.get(SentForm, token_hash(secret)) is not None


def claim(secret: str, body_hash: bytes) -> bool | bytes:
    """The reply, if this body was the form's last. Else whether it is now this request's turn."""
    row = insert(SentForm).values(
        key=token_hash(secret), running=True, expires_at=func.now() + KEPT_FOR
    )
    taking = row.on_conflict_do_update(
        index_elements=[SentForm.key], set_={"running": True}, where=~SentForm.running
    )
    with transaction() as db:
        form = db.scalar(taking.returning(SentForm))
        if form and form.sealed_reply:
            nonce, sealed = form.sealed_reply[:NONCE_BYTES], form.sealed_reply[NONCE_BYTES:]
            try:
                reply = _cipher(secret, body_hash).decrypt(nonce, sealed, None)
            except InvalidTag:
                return True
            form.running = False
            return reply
    return form is not None


def keep(form_secrets: Iterable[str], body_hash: bytes, reply: bytes) -> None:
    """Ends the turn."""
    with transaction() as db:
        for secret in form_secrets:
            nonce = secrets.token_bytes(NONCE_BYTES)
            sealed = nonce + _cipher(secret, body_hash).encrypt(nonce, reply, None)
            kept = {"running": False, "sealed_reply": sealed, "expires_at": func.now() + KEPT_FOR}
            row = insert(SentForm).values(key=token_hash(secret), **kept)
            db.execute(row.on_conflict_do_update(index_elements=[SentForm.key], set_=kept))


def release(secret: str) -> None:
    """Ends a turn in which nothing was done."""
    with transaction() as db:
        db.execute(update(SentForm).filter_by(key=token_hash(secret)).values(running=False))


def forget_old(db: Session) -> None:
    db.execute(delete(SentForm).where(SentForm.expires_at <= func.now()))


def _cipher(secret: str, body_hash: bytes) -> AESGCM:
    return AESGCM(hmac.digest(body_hash, secret.encode(), "sha256"))

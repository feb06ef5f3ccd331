"""Random tokens, and hashes that stand in for things we must not store."""

import hashlib
import hmac
import secrets
from functools import cache

from sqlalchemy.dialects.postgresql import insert

from app.ground.database import transaction
from app.tables.security import SiteKey


def new_token() -> str:
    return secrets.token_urlsafe(24)


def token_hash(token: str) -> str:
    """Tokens are stored hashed, so a copy of the database opens no door."""
    return hashlib.sha256(token.encode()).hexdigest()[:32]


def keyed_hash(text: str) -> str:
    """For guessable text such as an IP address, where a plain hash could be reversed."""
    return hmac.new(_hashing_key(), text.encode(), "sha256").hexdigest()[:32]


@cache
def _hashing_key() -> bytes:
    with transaction() as db:
        row = insert(SiteKey).values(name="hashing", value=secrets.token_bytes(32))
        db.execute(row.on_conflict_do_nothing())
        return db.get_one(SiteKey, "hashing").value

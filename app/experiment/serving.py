"""Serves a trial's pictures so that nothing but their pixels tells them apart."""

import hashlib
from typing import Literal
from uuid import UUID

from app.experiment.answers import block_at
from app.ground.database import one_statement
from app.ground.errors import NotFound
from app.media import store
from app.tables.experiment import SIDES

View = Literal["left", "right", "single"]

_PICTURES = """
SELECT t.target_side, target.picture_key AS target_key, other.picture_key AS other_key
FROM trials t
JOIN renditions target ON target.stimulus_id = t.target_id AND target.shape = t.shape
JOIN renditions other ON other.stimulus_id = t.other_id AND other.shape = t.shape
WHERE t.token = %(trial)s AND (t.state -> 'look' IS NULL)
"""
_ORIGINAL = """
SELECT r.original_key, p.study_id, st.protocol_hash, p.arm, t.step
FROM trials t
JOIN answers a USING (participant_id, number)
JOIN participants p ON p.id = t.participant_id
JOIN studies st ON st.id = p.study_id
JOIN stimuli s ON s.id = t.target_id AND s.may_show_original
JOIN renditions r ON r.stimulus_id = s.id AND r.shape = t.shape
WHERE t.token = %(trial)s
"""
_COMMENT = b"\xff\xfe"
_LONGEST_SEGMENT = 0xFFFF + 2


def picture_of(trial: UUID, view: View) -> bytes:
    """Reads and pads both pictures whichever is asked for, so all replies take equally long."""
    row = one_statement(_PICTURES, {"trial": trial})
    if row is None or (view == "single") == (row.target_side in SIDES):
        raise NotFound("This picture is no longer here.")
    target, other = store.get(row.target_key), store.get(row.other_key)
    length = max(len(target), len(other)) + 4
    both = padded(other, length, trial.bytes), padded(target, length, trial.bytes)
    return both[view in (row.target_side, "single")]


def original_of(trial: UUID) -> bytes:
    row = one_statement(_ORIGINAL, {"trial": trial})
    return store.get(row.original_key if row and block_at(row).feedback == "rich" else None)


def padded(jpeg: bytes, length: int, seed: bytes) -> bytes:
    """Grow a JPEG by at least four bytes, with comments of noise that no proxy can
    compress away."""
    missing, parts = length - len(jpeg), [jpeg[:-2]]
    noise = memoryview(hashlib.shake_128(seed).digest(missing))
    while missing:
        size = missing if missing <= _LONGEST_SEGMENT else min(_LONGEST_SEGMENT, missing - 4)
        missing -= size
        parts += [_COMMENT, (size - 2).to_bytes(2), bytes(noise[missing : missing + size - 4])]
    return b"".join([*parts, jpeg[-2:]])

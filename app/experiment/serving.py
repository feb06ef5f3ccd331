"""Serves a pair's pictures so that nothing but their pixels tells them apart."""

import hashlib
import io
from uuid import UUID

from PIL import Image, ImageDraw, ImageFont

from app.ground.database import one_statement
from app.ground.errors import NotFound
from app.media import store
from app.media.encoding import stimulus_jpeg

_PAIR = """
SELECT t.kind, t.target_side, target.picture_key AS target_key, other.picture_key AS other_key
FROM trials t
JOIN renditions target ON target.stimulus_id = t.target_id AND target.shape = t.shape
JOIN renditions other ON other.stimulus_id = t.other_id AND other.shape = t.shape
WHERE t.token = %(trial)s
"""
_ORIGINAL = """
SELECT r.original_key
FROM trials t
JOIN answers a USING (participant_id, number)
JOIN participants p ON p.id = t.participant_id AND p.arm = 'rich'
JOIN stimuli s ON s.id = t.target_id AND s.may_show_original
JOIN renditions r ON r.stimulus_id = s.id AND r.shape = t.shape
WHERE t.token = %(trial)s
"""
_COMMENT = b"\xff\xfe"
_LONGEST_SEGMENT = 0xFFFF + 2


def picture_on(side: str, trial: UUID) -> bytes:
    """Reads and pads both pictures whichever is asked for, so the two replies take equally long."""
    pair = one_statement(_PAIR, {"trial": trial})
    if pair is None:
        raise NotFound("This picture is no longer here.")
    target, other = store.get(pair.target_key), store.get(pair.other_key)
    if pair.kind == "attention":
        target = _with_attention_mark(target)
    length = max(len(target), len(other)) + 4
    both = padded(other, length, trial.bytes), padded(target, length, trial.bytes)
    return both[side == pair.target_side]


def original_of(trial: UUID) -> bytes:
    row = one_statement(_ORIGINAL, {"trial": trial})
    return store.get(row and row.original_key)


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


def _with_attention_mark(jpeg: bytes) -> bytes:
    image = Image.open(io.BytesIO(jpeg)).convert("RGB")
    draw, centre = ImageDraw.Draw(image), (image.width / 2, image.height / 2)
    text, font = "Attention check:\nchoose this photo", ImageFont.load_default(image.width // 14)
    left, top, right, bottom = draw.multiline_textbbox(centre, text, font, "mm", align="center")
    draw.rectangle((left - 16, top - 16, right + 16, bottom + 16), "white")
    draw.multiline_text(centre, text, "black", font, "mm", align="center")
    return stimulus_jpeg(image)

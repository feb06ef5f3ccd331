"""Keeps a picture from entering a study twice, or as both real and fake."""

import io
from posixpath import splitext

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.ground.errors import Conflict
from app.media import store
from app.media.encoding import stimulus_jpeg
from app.media.photos import Pixels, decode
from app.stimuli.service import bits_apart, least_cropped, same_photo
from app.tables.stimuli import Stimulus
from workers.arrays import size_of
from workers.pools.cropping import central
from workers.pools.measures import largest_difference

# In grey levels: what resizing and saving again can change, and what hardly touching it can.
COPY, UNTOUCHED = 16, 2
MOST_COMPARED = 8


class Duplicate(Conflict):
    pass


def refuse_duplicate(db: Session, new: Stimulus, picture: Pixels) -> None:
    alike = select(Stimulus).where(
        Stimulus.study_id == new.study_id, same_photo(new.perceptual_hash)
    )
    alike = alike.order_by(bits_apart(new.perceptual_hash), Stimulus.kind == new.kind)
    for rank, twin in enumerate(db.scalars(alike)):
        kinds = {new.kind, twin.kind}
        conflicting = kinds == {"real", "generated"}
        if conflicting and twin.retired_at:  # retiring is how a wrong label is taken back
            continue
        if "generated" in kinds or (kinds == {"real"} and new.tags.get("scene")):
            is_copy = rank < MOST_COMPARED and _has_the_same_pixels(new, picture, twin)
        else:  # one photo may give several erasures of different classes
            is_copy = kinds != {"erased"} or new.object_class in (None, twin.object_class)
        if is_copy and conflicting:
            raise Conflict(
                f"The same picture is in the {twin.kind} pool, as {twin.name}, so one of the two "
                "labels is wrong. If it is that one, retire it and add this one again."
            )
        if is_copy:
            raise Duplicate(f"This photo is already in the {twin.kind} pool, as {twin.name}.")


def _has_the_same_pixels(new: Stimulus, picture: Pixels, twin: Stimulus) -> bool:
    """A hash cannot tell a photo from a fake that was made from it, nor two aligned faces apart."""
    theirs = decode(io.BytesIO(store.get(least_cropped(twin).picture_key))).pixels
    ours = decode(io.BytesIO(stimulus_jpeg(central(picture, size_of(theirs))))).pixels
    same_scene = new.tags.get("scene") == twin.tags.get("scene")
    same_file = new.kind == twin.kind and splitext(new.name)[0] == splitext(twin.name)[0]
    if same_scene and "generated" in (new.kind, twin.kind) and not same_file:  # meant to be alike
        return largest_difference(ours, theirs, max(size_of(ours))) <= UNTOUCHED
    return largest_difference(ours, theirs, min(new.width, twin.width, 256) // 2) <= COPY

"""One erasure from file to file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from PIL import Image

from app.ground.errors import UserError
from app.ground.objects import class_named
from app.media import encoding
from app.media.metadata import Metadata, metadata_of
from app.media.photos import MAX_PIXELS, Mask, Photo, opened, photo_of, turn_upright
from workers.erase.eraser import Eraser
from workers.erase.masks import Orientation, read_mask, with_margin
from workers.erase.orders import Order, Place


@dataclass(frozen=True)
class Original:
    photo: Photo
    metadata: Metadata
    turn: Image.Transpose | None


def read_original(order: Order) -> Original:
    assert order.photo is not None
    with opened(order.photo) as image:
        turn = turn_upright(image)  # before loading, at which Pillow turns a TIFF and forgets it
        metadata = metadata_of(image)
        return Original(photo_of(image, MAX_PIXELS), metadata, turn)


def erase_file(
    eraser: Eraser,
    order: Order,
    place: Place,
    *,
    exact_mask: bool = False,
    mask_orientation: Orientation | None = None,
) -> str:
    """Write the result and its mask at the photo's full size, and say what happened."""
    original = read_original(order)
    photo = original.photo
    if order.mask:
        mask = read_mask(order.mask, photo, original.turn, mask_orientation)
        erased = eraser.fill(photo, mask if exact_mask else with_margin(mask))
        outcome = f"filled the mask, {erased.mask.mean():.1%} of the photo"
    elif order.object:
        wanted = class_named(order.object)
        scene = eraser.survey(photo, wanted)
        erased = eraser.erase(photo, scene, wanted)
        outcome = f"erased {erased.objects_removed} × {wanted}"
        if not erased.objects_removed:
            outcome = f"unchanged: found no {wanted}"
            outcome += f", only {', '.join(scene.classes)}" if scene.classes else ""
    else:
        raise UserError("This row names neither an object nor a mask.")

    write_files(place, erased.photo, original.metadata, erased.mask)
    return outcome


def write_files(place: Place, photo: Photo, metadata: Metadata, mask: Mask | None = None) -> None:
    edited = mask is None or bool(mask.any())
    with ThreadPoolExecutor(1) as helper:
        coming = None if mask is None else helper.submit(encoding.mask_png, mask)
        if place.result.endswith(".png"):
            files = {place.result: encoding.png(photo, ai_edited=edited, metadata=metadata)}
        else:
            files = {place.result: encoding.jpeg(photo, 95, ai_edited=edited, metadata=metadata)}
    if place.mask and coming:
        files[place.mask] = coming.result()
    place.outputs.write(files)

"""The one decoder and encoder of photos."""

import io
import math
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from app.ground.errors import OUT_OF_MEMORY, TooLarge, Unreadable
from app.media import deep_tiffs
from app.media.colour import in_eight_bits, profile_for

Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Source = Path | IO[bytes]

MAX_BYTES = 100_000_000
MAX_PIXELS = 210_000_000
WORKING_PIXELS = 26_000_000
MIN_SIDE = 16
# OpenCV's warps end at 32,767 pixels, and models take a short side of their own size.
MAX_SIDE, MAX_ASPECT = 32_000, 64
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")
_DAMAGE = OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error, zlib.error
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # `_check_size` applies MAX_PIXELS, with a clearer message


@dataclass(frozen=True)
class Photo:
    """Upright 8-bit RGB. Of the file's metadata, only what decides the colours is kept."""

    pixels: Pixels
    profile: bytes | None = None
    alpha: Pixels | None = None
    scaled_down: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


@contextmanager
def opened(source: Source) -> Iterator[Image.Image]:
    """Refuse what is no picture or is past the limits, from its header."""
    pixels = WORKING_PIXELS
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            image = deep_tiffs.read(file, _check_size) or Image.open(file, formats=FORMATS)
            _check_size(*image.size)
            pixels = image.width * image.height
            if not image.info.get("icc_profile") and (nclx := _nclx(image, file)):
                image.info["icc_profile"] = profile_for(*nclx)
            yield image
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise Unreadable(f"{error.strerror}.") from error
    except UnidentifiedImageError as error:
        raise Unreadable(
            "This file is not a picture that we can read. Try a JPEG, PNG, WebP, AVIF or HEIC."
        ) from error
    except (MemoryError, *_DAMAGE) as error:
        if isinstance(error, MemoryError) or not _has_room_for(pixels):
            raise TooLarge(OUT_OF_MEMORY) from None
        raise Unreadable("This picture is damaged or incomplete. Try saving it again.") from error


def _check_size(width: int, height: int) -> None:
    short, long = sorted((width, height))
    if width * height > MAX_PIXELS:
        raise TooLarge(
            f"This picture has {width * height / 1e6:,.0f} megapixels. "
            f"The limit is {MAX_PIXELS // 10**6}."
        )
    if short < MIN_SIDE:
        raise Unreadable(f"This picture is too small: each side needs {MIN_SIDE} pixels.")
    if long > min(MAX_SIDE, MAX_ASPECT * short):
        raise TooLarge(
            f"This picture is {width:,}×{height:,} pixels. Its long side may be {MAX_SIDE:,} "
            f"pixels, and {MAX_ASPECT} times the short one. Crop it first."
        )


def _has_room_for(pixels: int) -> bool:
    """Codecs that get no memory report a broken file, so ask for as much as they may have."""
    try:
        np.empty(16 * pixels + 100_000_000, np.uint8)
    except MemoryError:
        return False
    return True


def _nclx(image: Image.Image, file: IO[bytes]) -> tuple[int, int] | None:
    """The codes by which HEIC and AVIF name their primaries and curve. Pillow drops AVIF's."""
    if codes := image.info.get("nclx_profile"):
        return codes["color_primaries"], codes["transfer_characteristics"]
    if image.format == "AVIF":
        file.seek(0)
        if box := re.search(rb"\0\0\0\x13colrnclx(..)(..)", file.read(2**20), re.DOTALL):
            return int.from_bytes(box[1]), int.from_bytes(box[2])
    return None


def decode(source: Source, max_pixels: int = WORKING_PIXELS) -> Photo:
    with opened(source) as image:
        return photo_of(image, max_pixels)


def photo_of(image: Image.Image, max_pixels: int) -> Photo:
    """Call it inside `opened`, which explains its failures."""
    scale = math.sqrt(max_pixels / (image.width * image.height))
    if scale < 1:
        image.draft(None, (int(image.width * scale), int(image.height * scale)))
    image.load()
    profile, turn = _profile(image), turn_upright(image)
    image = _eight_bit(image)
    if image.width * image.height > max_pixels:
        shrink = math.sqrt(max_pixels / (image.width * image.height))
        size = max(1, int(image.width * shrink)), max(1, int(image.height * shrink))
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=1.3)

    if turn is not None:
        image = image.transpose(turn)

    alpha = None
    if image.mode in ("RGBA", "LA"):
        alpha = np.asarray(image.getchannel("A"))
        image = image.convert(image.mode[:-1])
    if image.mode != "RGB":
        image, profile = _as_srgb(image, profile), None
    pixels = np.array(image)

    if alpha is not None:
        pixels[alpha == 0] = 255  # what the owner cannot see must not reach a model or a viewer
        alpha = None if alpha.min() == 255 else alpha
    return Photo(pixels, profile, alpha, scaled_down=scale < 1)


def flattened(photo: Photo) -> Pixels:
    """The photo as it looks on white, in sRGB."""
    image = _as_srgb(Image.fromarray(photo.pixels), photo.profile)
    if photo.alpha is not None:
        white = Image.new("RGB", image.size, "white")
        image = Image.composite(image, white, Image.fromarray(photo.alpha))
    return np.asarray(image)


def turn_upright(image: Image.Image) -> Image.Transpose | None:
    """Not `exif_transpose`, which also rewrites the metadata and fails where that is malformed."""
    turns = (
        "FLIP_LEFT_RIGHT",
        "ROTATE_180",
        "FLIP_TOP_BOTTOM",
        "TRANSPOSE",
        "ROTATE_270",
        "TRANSVERSE",
        "ROTATE_90",
    )
    name = dict(enumerate(turns, 2)).get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return Image.Transpose[name] if name else None


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these
        samples = np.asarray(image)
        signed = image.getexif().get(ExifTags.Base.SampleFormat) == 2
        if image.mode == "I" and not signed:
            samples = samples.view(np.uint32)
        return Image.fromarray(in_eight_bits(samples))
    base = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode = "CMYK" if image.mode == "CMYK" else base + "A" * image.has_transparency_data
    return image if image.mode == mode else image.convert(mode)


def _profile(image: Image.Image) -> bytes | None:
    """The colour profile, unless it is one that viewers would ignore too."""
    profile: bytes | None = image.info.get("icc_profile")
    grey = image.mode in ("1", "L", "LA") or image.mode.startswith(("I", "F"))
    space = b"CMYK" if image.mode == "CMYK" else b"GRAY" if grey else b"RGB "
    if not profile or profile[16:20] != space:
        return None
    try:
        ImageCms.buildTransform(io.BytesIO(profile), SRGB, _MODE_OF[space], "RGB")
    except ImageCms.PyCMSError:
        return None
    return profile


_MODE_OF = {b"CMYK": "CMYK", b"GRAY": "L", b"RGB ": "RGB"}


def _as_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile is None:
        return image.convert("RGB")
    converted = ImageCms.profileToProfile(image, io.BytesIO(profile), SRGB, outputMode="RGB")
    assert converted is not None
    return converted

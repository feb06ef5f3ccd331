"""The one decoder and encoder of photos."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from app.ground.errors import TooLarge, Unreadable

Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Source = Path | IO[bytes]

MAX_BYTES = 100_000_000
MAX_PIXELS = 210_000_000
WORKING_PIXELS = 26_000_000
MIN_SIDE = 16
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"}
SUFFIXES |= {".gif", ".tif", ".tiff", ".bmp"}
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # `opened` applies MAX_PIXELS, with a clearer message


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


def is_photo_name(name: str) -> bool:
    """By its ending, and leaving out hidden files such as macOS's `._` twins."""
    path = PurePath(name)
    return path.suffix.lower() in SUFFIXES and not any(part.startswith(".") for part in path.parts)


def photos_in(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if is_photo_name(str(path.relative_to(folder))))
    return sorted(path for path in found if path.is_file())


@contextmanager
def opened(source: Source) -> Iterator[Image.Image]:
    """Read the header only, and refuse what is no picture or is past the limits."""
    try:
        with Image.open(source, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise TooLarge(
                    f"This picture has {image.width * image.height / 1e6:,.0f} megapixels. "
                    f"The limit is {MAX_PIXELS // 10**6}."
                )
            if min(image.size) < MIN_SIDE:
                raise Unreadable(f"This picture is too small: each side needs {MIN_SIDE} pixels.")
            yield image
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise Unreadable(f"{error.strerror}.") from error
    except UnidentifiedImageError as error:
        raise Unreadable(
            "This file is not a picture that we can read. Try a JPEG, PNG, WebP, AVIF or HEIC."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        raise Unreadable("This picture is damaged or incomplete. Try saving it again.") from error


def decode(source: Source, max_pixels: int = WORKING_PIXELS) -> Photo:
    with opened(source) as image:
        scale = math.sqrt(max_pixels / (image.width * image.height))
        if scale < 1:
            image.draft(None, (int(image.width * scale), int(image.height * scale)))
        image.load()
        profile, turn = _profile(image), _turn_upright(image)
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


def _turn_upright(image: Image.Image) -> Image.Transpose | None:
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
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    base = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode = "CMYK" if image.mode == "CMYK" else base + "A" * image.has_transparency_data
    return image if image.mode == mode else image.convert(mode)


def _profile(image: Image.Image) -> bytes | None:
    """The colour profile, unless it is one that viewers would ignore too."""
    profile: bytes | None = image.info.get("icc_profile")
    grey = image.mode in ("1", "L", "LA") or image.mode.startswith("I")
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

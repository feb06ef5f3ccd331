"""What a command copies from a photo to its result. All else, the location included, is dropped."""

import html
import re
from dataclasses import dataclass

from PIL import ExifTags, Image

TAGS = ExifTags.Base
DATES = (
    *(TAGS.DateTimeOriginal, TAGS.OffsetTimeOriginal, TAGS.SubsecTimeOriginal),
    *(TAGS.DateTimeDigitized, TAGS.OffsetTimeDigitized, TAGS.OffsetTime),
)
# Where EXIF has none, a credit may be in a PNG's text or in XMP.
CREDITS = {TAGS.Copyright: ("Copyright", b"dc:rights"), TAGS.Artist: ("Author", b"dc:creator")}
PER_INCH = {2: 1, 3: 2.54}


@dataclass(frozen=True)
class Metadata:
    exif: bytes = b""
    dpi: tuple[float, float] | None = None


def metadata_of(image: Image.Image) -> Metadata:
    found, kept = image.getexif(), Image.Exif()
    if date := _text(found.get(TAGS.DateTime)):
        kept[TAGS.DateTime] = date
    for tag, elsewhere in CREDITS.items():
        if credit := _text(found.get(tag)) or _outside_exif(image, *elsewhere):
            kept[tag] = credit
    camera = found.get_ifd(ExifTags.IFD.Exif)
    if dates := {tag: text.decode("latin-1") for tag in DATES if (text := _text(camera.get(tag)))}:
        kept[ExifTags.IFD.Exif] = dates
    return Metadata(kept.tobytes() if kept else b"", _dpi(image))


def _text(value: object) -> bytes:
    """Pillow reads EXIF as Latin-1, and would write a string's “©” as “?”."""
    if isinstance(value, str):
        value = value.encode("latin-1" if max(value, default="") <= "\xff" else "utf-8")
    return value.strip(b"\0 ")[:2000] if isinstance(value, bytes) else b""


def _outside_exif(image: Image.Image, keyword: str, element: bytes) -> bytes:
    xmp = image.info.get("xmp")
    after = xmp.partition(b"<%s>" % element)[2][:4000] if isinstance(xmp, bytes) else b""
    item = re.search(rb"<rdf:li[^>]*>([^<]*)", after.partition(b"</%s>" % element)[0])
    text = html.unescape(item[1].decode(errors="replace")) if item else image.info.get(keyword, "")
    return _text(str(text).encode())


def _dpi(image: Image.Image) -> tuple[float, float] | None:
    exif = image.getexif()
    scale = PER_INCH.get(exif.get(TAGS.ResolutionUnit, 2), 0)
    try:
        across, down = image.info.get("dpi") or (
            scale * float(exif[tag]) for tag in (TAGS.XResolution, TAGS.YResolution)
        )
        dpi = float(across), float(down)
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    if not all(1 < one < 65_536 for one in dpi):
        return None
    return dpi[::-1] if exif.get(TAGS.Orientation) in (5, 6, 7, 8) else dpi

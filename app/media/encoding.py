"""Writes photos as PNG or JPEG, with their colour profile and only the metadata that is passed."""

import io
import zlib
from dataclasses import asdict

import numpy as np
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from app.media.metadata import Metadata
from app.media.photos import Mask, Photo, Pixels, flattened

PREVIEW_SIDE = 1600
STIMULUS_QUALITY = 88

AI_EDITED = "http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">'
    f"<Iptc4xmpExt:DigitalSourceType>{AI_EDITED}</Iptc4xmpExt:DigitalSourceType>"
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)


def png(photo: Photo, *, ai_edited: bool = False, metadata: Metadata | None = None) -> bytes:
    image = Image.fromarray(photo.pixels)
    if photo.alpha is not None:
        image.putalpha(Image.fromarray(photo.alpha))
    notes = PngInfo()
    if ai_edited:
        notes.add_itxt("XML:com.adobe.xmp", _XMP)
    # On photos, run-length coding is several times as fast as the default and hardly larger.
    return _saved(
        image,
        "PNG",
        icc_profile=photo.profile,
        pnginfo=notes,
        compress_type=zlib.Z_RLE,
        **_options(metadata),
    )


def jpeg(
    photo: Photo, quality: int, *, ai_edited: bool = False, metadata: Metadata | None = None
) -> bytes:
    if photo.alpha is not None:
        photo = Photo(flattened(photo))
    xmp = _XMP.encode() if ai_edited else None
    image = Image.fromarray(photo.pixels)
    return _saved(
        image, "JPEG", quality=quality, icc_profile=photo.profile, xmp=xmp, **_options(metadata)
    )


def preview(photo: Photo, *, ai_edited: bool = False) -> bytes:
    """A JPEG that is light enough for a page."""
    alpha = None if photo.alpha is None else _shrunk(photo.alpha)
    return jpeg(Photo(_shrunk(photo.pixels), photo.profile, alpha), 88, ai_edited=ai_edited)


def mask_png(mask: Mask) -> bytes:
    """Marked as upright, which settles how it lies on a photo that is stored turned."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 1
    return _saved(Image.fromarray(mask).convert("L"), "PNG", compress_level=1, exif=exif)


def _options(metadata: Metadata | None) -> dict[str, object]:
    return {name: value for name, value in asdict(metadata or Metadata()).items() if value}


def _shrunk(pixels: Pixels) -> Pixels:
    image = Image.fromarray(pixels)
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE), reducing_gap=1.2)
    return np.asarray(image)


def _saved(image: Image.Image, kind: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def stimulus_jpeg(image: Image.Image) -> bytes:
    """The one encoding of every picture in a study: same tables, same headers, no metadata."""
    return _saved(image, "JPEG", quality=STIMULUS_QUALITY, subsampling="4:2:0")

"""Colour TIFFs of more than 8 bits, which Pillow refuses or cuts to their top byte."""

from collections.abc import Callable
from typing import IO

import numpy as np
from PIL import ExifTags, Image

from app.ground.errors import TooLarge
from app.media.colour import in_eight_bits

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
MAX_SAMPLE_BYTES = 1_300_000_000
TAGS = ExifTags.Base
CARRIED = (TAGS.Orientation, TAGS.DateTime, TAGS.Copyright, TAGS.Artist, TAGS.ResolutionUnit)


def read(file: IO[bytes], check_size: Callable[[int, int], None]) -> Image.Image | None:
    """None for every file that Pillow should read."""
    file.seek(0)
    if file.read(4) not in SIGNATURES:
        return None
    import tifffile  # which unpacks LZW and floating-point prediction with imagecodecs

    file.seek(0)
    try:
        with tifffile.TiffFile(file) as tiff:
            page = tiff.pages.first
            if page.photometric != tifffile.PHOTOMETRIC.RGB or page.bitspersample in range(9):
                return None
            check_size(page.imagewidth, page.imagelength)
            if page.nbytes > MAX_SAMPLE_BYTES:
                raise TooLarge("This picture is too large at its depth. Save it with 8 bits.")
            samples = np.moveaxis(page.asarray(), page.axes.index("S"), -1)
            tags = {tag.code: tag.value for tag in page.tags if tag.code in CARRIED}
            profile, resolution = page.iccprofile, page.get_resolution()
            transparent = bool(page.extrasamples and page.extrasamples[0])
    except (TypeError, LookupError, ArithmeticError) as error:
        raise ValueError("The TIFF's tags make no sense.") from error

    image = Image.fromarray(in_eight_bits(samples[..., :3]))
    if transparent:
        image.putalpha(Image.fromarray(in_eight_bits(samples[..., 3])))
    image.format, image.info["icc_profile"] = "TIFF", profile
    image.getexif().update(tags)
    image.getexif().update({TAGS.XResolution: resolution[0], TAGS.YResolution: resolution[1]})
    return image

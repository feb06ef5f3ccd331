"""The decoder, on photos as people have them."""

import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from app.ground.errors import TooLarge, Unreadable, UserError
from app.media import encoding
from app.media.photos import decode, flattened
from tests.helpers import blotches, encoded

PICTURE = blotches(1, (96, 64))
IMAGE = Image.fromarray(PICTURE)
TURNS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
TURNS |= {6: "ROTATE_90", 7: "TRANSVERSE", 8: "ROTATE_270"}


def read(content, **options):
    return decode(io.BytesIO(content), **options)


def gap(first, second):
    return np.abs(first.astype(int) - second).mean()


def profile_with_red_and_blue_swapped():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"@XYZ").replace(b"bXYZ", b"rXYZ").replace(b"@XYZ", b"bXYZ")


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "PNG", "AVIF", "TIFF"])
@pytest.mark.parametrize("orientation", TURNS)
def test_a_turned_photo_comes_back_upright(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = IMAGE.transpose(Image.Transpose[TURNS[orientation]])
    assert (
        gap(
            read(
                encoded(stored, kind, exif=exif, quality=95)
                if kind != "TIFF"
                else encoded(stored, kind, exif=exif)
            ).pixels,
            PICTURE,
        )
        < 4
    )


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("L", "JPEG"), ("P", "PNG"), ("P", "GIF"), ("LA", "PNG")]
)
def test_other_modes_keep_their_colours(mode, kind):
    image = IMAGE.convert(mode)
    assert gap(read(encoded(image, kind)).pixels, np.asarray(image.convert("RGB"))) < 4


def test_sixteen_bit_grey_is_not_clipped():
    grey = PICTURE[..., 0]
    assert (read(encoded(grey.astype(np.uint16) * 257)).pixels[..., 1] == grey).all()


@pytest.mark.parametrize("kind", ["WEBP", "MPO", "GIF", "PNG"])
def test_the_first_frame_is_taken(kind):
    frames = encoded(IMAGE, kind, save_all=True, append_images=[Image.fromarray(~PICTURE)])
    assert gap(read(frames).pixels, PICTURE) < 8


def test_transparency_is_kept_and_what_it_hid_is_not():
    alpha = np.full(PICTURE.shape[:2], 255, np.uint8)
    alpha[:10] = 0
    written = Image.open(io.BytesIO(encoding.png(read(encoded(np.dstack([PICTURE, alpha]))))))
    assert (np.asarray(written)[..., 3] == alpha).all()
    assert (np.asarray(written)[:10, :, :3] == 255).all()
    assert (np.asarray(written)[10:, :, :3] == PICTURE[10:]).all()


def test_a_colour_profile_travels_with_the_pixels_and_is_applied_for_stimuli():
    profile = profile_with_red_and_blue_swapped()
    photo = read(encoded(PICTURE, icc_profile=profile))
    assert (photo.pixels == PICTURE).all()
    for content in (encoding.png(photo), encoding.jpeg(photo, 90), encoding.preview(photo)):
        assert Image.open(io.BytesIO(content)).info["icc_profile"] == profile
    assert gap(flattened(photo), PICTURE[..., ::-1]) < 1


def test_a_broken_profile_is_ignored():
    broken = profile_with_red_and_blue_swapped()[:140]
    assert (flattened(read(encoded(PICTURE, icc_profile=broken))) == PICTURE).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_photo_above_the_working_size_is_scaled_down(kind):
    photo = read(encoded(blotches(2, (1200, 800)), kind), max_pixels=60_000)
    assert photo.scaled_down
    assert abs(photo.size[0] - 300) <= 1 and abs(photo.size[1] - 200) <= 1


def test_too_many_pixels_are_refused_from_the_header():
    content = encoded(PICTURE)
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + content[24:29]
    with pytest.raises(TooLarge, match="400 megapixels"):
        read(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:100])


@pytest.mark.parametrize(
    "content", [b"", b"%PDF-1.4", b"<svg xmlns='http://www.w3.org/2000/svg'/>"]
)
def test_what_is_no_picture_is_called_so(content):
    with pytest.raises(Unreadable, match="not a picture"):
        read(content)


FILES = [encoded(PICTURE, kind) for kind in ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP")]


@pytest.mark.parametrize("content", FILES, ids=range(len(FILES)))
def test_half_a_file_is_refused(content):
    with pytest.raises(Unreadable):
        read(content[: len(content) // 2])


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(FILES[:5]), st.integers(40, 400), st.binary(min_size=1, max_size=4))
def test_damage_gives_a_photo_or_a_message(content, at, junk):
    try:
        photo = read(content[:at] + junk + content[at + len(junk) :], max_pixels=10_000)
    except UserError as error:
        assert "picture" in str(error)
    else:
        assert photo.pixels.dtype == np.uint8 and photo.pixels.shape[2] == 3

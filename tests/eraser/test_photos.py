"""The decoder, on photos as people have them."""

import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from app.erase.cleaning import clean
from app.ground.errors import TooLarge, Unreadable, UserError
from app.ground.writing import Outputs
from app.media import encoding
from app.media.photos import decode, flattened
from tests.helpers import blotches, encoded
from workers.erase.files import read_original, write_files
from workers.erase.orders import Order, Place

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


@pytest.mark.parametrize("size", [(33_000, 600), (16, 1100)])
def test_an_extreme_shape_is_refused_from_the_header(size):
    with pytest.raises(TooLarge, match="Crop it"):
        read(encoded(Image.new("1", size))[:100])


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    ("kind", "white"),
    [
        ("f4", 1),
        ("f4", 255),
        ("f4", 65535),
        ("u2", 4095),
        ("u2", 65535),
        ("u4", 2**32 - 1),
        ("i4", 255),
    ],
)
def test_a_deep_tiff_looks_like_its_eight_bit_twin(kind, white, colour):
    picture, file = PICTURE if colour else PICTURE[..., :1], io.BytesIO()
    samples = (picture.squeeze() * float(white) / 255).astype(kind)
    tifffile.imwrite(
        file,
        samples,
        photometric="rgb" if colour else "minisblack",
        compression="lzw",
        predictor=True,
    )
    assert gap(read(file.getvalue()).pixels, picture) < 0.5


def with_nclx(primaries, transfer, colour):
    content = encoded(Image.new("RGB", (32, 32), colour), "AVIF", quality=100)
    at = content.index(b"nclx") + 4
    return content[:at] + struct.pack(">HH", primaries, transfer) + content[at + 4 :]


@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "in_srgb"),
    [
        (1, 13, (200, 100, 50), (200, 100, 50)),
        (12, 13, (234, 51, 35), (255, 0, 0)),  # sRGB's red, as Display P3 writes it
        (1, 8, (55, 55, 55), (128, 128, 128)),
        (9, 16, (97, 97, 97), (118, 118, 118)),  # BT.2408's grey card: 38% of PQ
    ],
)
def test_colours_that_only_an_nclx_box_names_are_kept(primaries, transfer, stored, in_srgb):
    photo = read(with_nclx(primaries, transfer, stored))
    assert (photo.profile is None) == (stored == in_srgb)
    assert gap(flattened(read(encoding.png(photo))), np.array(in_srgb)) < (
        20 if transfer == 16 else 3
    )


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_commands_keep_date_copyright_and_dpi_but_no_location_and_the_site_keeps_none(
    tmp_path, ending
):
    tags, exif = ExifTags.Base, Image.Exif()
    exif.update({tags.Copyright: "© Zoë 李".encode(), tags.Orientation: 6, tags.Model: "Phone"})
    exif[ExifTags.IFD.Exif] = {
        tags.DateTimeOriginal: "2020:05:01 10:00:00",
        tags.UserComment: b"At home",
    }
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    xmp = b"<dc:creator><rdf:Seq><rdf:li>A &amp; B</rdf:li></rdf:Seq></dc:creator><City>Bonn</City>"
    (tmp_path / "a").write_bytes(encoded(IMAGE, "JPEG", exif=exif, xmp=xmp, dpi=(300, 150)))
    original = read_original(Order("a", tmp_path / "a"))
    write_files(
        Place(Outputs.of("erase", tmp_path), f"b.{ending}"), original.photo, original.metadata
    )
    content = (tmp_path / f"b.{ending}").read_bytes()
    result = Image.open(io.BytesIO(content))
    assert set(result.getexif()) == {tags.Copyright, tags.Artist, ExifTags.IFD.Exif}
    assert result.getexif().get_ifd(ExifTags.IFD.Exif) == {
        tags.DateTimeOriginal: "2020:05:01 10:00:00"
    }
    assert "© Zoë 李".encode() in content and b"A & B" in content and b"Bonn" not in content
    assert result.info["dpi"] == pytest.approx((150, 300), abs=0.1)
    on_site = clean(tmp_path / "a")
    for kept in (on_site.png, on_site.preview):
        assert not {"exif", "dpi", "xmp"} & set(Image.open(io.BytesIO(kept)).info)


@pytest.mark.parametrize(
    ("kind", "options"), [("JPEG", {"progressive": True}), ("WEBP", {"method": 0}), ("BMP", {})]
)
def test_running_out_of_memory_is_not_called_damage(tmp_path, kind, options):
    Image.new("1" if kind == "BMP" else "RGB", (4000, 3000)).save(tmp_path / "big", kind, **options)
    script = """if True:
        import pathlib, psutil, resource, sys
        from app.media.photos import decode
        room = psutil.Process().memory_info().vms + 60_000_000
        resource.setrlimit(resource.RLIMIT_AS, (room, room))
        decode(pathlib.Path(sys.argv[1]))
    """
    run = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "big"], capture_output=True, text=True
    )
    assert "TooLarge: We ran out of memory" in run.stderr

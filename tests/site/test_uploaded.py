"""ZIPs that are made to do harm, or are just odd."""

import io
import zipfile

import pytest

from app.ground.errors import TooLarge, Unreadable
from app.media.uploaded import Uploaded
from tests.helpers import blotches, encoded, stored_files, zipped


def unpacked(content):
    return Uploaded([("set.zip", io.BytesIO(content))])


def test_a_zip_that_unpacks_to_far_more_than_its_size_is_refused():
    with pytest.raises(TooLarge):
        unpacked(zipped({f"{n}.png": bytes(30_000_000) for n in range(4)}))


def test_a_method_that_cannot_be_unpacked_within_a_limit_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.png", b"a")
    with pytest.raises(Unreadable, match="unusual compression"):
        unpacked(file.getvalue())


def test_a_name_that_is_not_the_text_it_claims_is_refused():
    with pytest.raises(Unreadable):
        unpacked(zipped({"é.png": b"a"}).replace("é".encode(), b"\xff\xff"))


def test_names_never_become_paths(admin, tmp_path):
    content = zipped(
        {f"{tmp_path}/a.png": encoded(blotches(0)), "../../b.png": encoded(blotches(0))}
    )
    assert (
        admin.post("/admin/forensics/upload", files={"files": ("x.zip", content)}).status_code
        == 303
    )
    assert list(tmp_path.iterdir()) == [] and [len(file.name) for file in stored_files()] == [64]

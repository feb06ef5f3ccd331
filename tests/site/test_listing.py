"""Folders and ZIPs give the same files, and name those that they skip."""

import io
import os
import unicodedata

import pytest

from app.ground.errors import Unreadable
from app.media.listing import Spellings, photos_in
from app.media.uploaded import Uploaded
from app.stimuli import intake
from tests.helpers import blotches, encoded, written, zipped

PICTURE = blotches(1, (32, 32))


def test_pictures_are_known_by_content_and_all_else_but_litter_is_named(tmp_path, caplog):
    kinds = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP")
    pictures = {kind: encoded(PICTURE, kind) for kind in kinds} | {"a.php": encoded(PICTURE)}
    named = {"BMW.txt": b"BMW cars, a list", "a.NEF": pictures["TIFF"], ".old/a.png": b""}
    litter = dict.fromkeys([".DS_Store", "x/Thumbs.db", "__MACOSX/._a.png", ".git/HEAD"], b"")
    folder = written(tmp_path / "in", pictures | named | litter)
    (folder / "linked").symlink_to(written(tmp_path / "far", {"b.png": b""}))
    (folder / "loop").symlink_to(folder)
    (folder / "broken").symlink_to("nowhere")
    os.mkfifo(folder / "pipe")
    assert {path.name for path in photos_in(folder)} == {*pictures, "b.png"}
    said = {record.args[0] for record in caplog.records}
    assert said == {folder / name for name in (*named, "loop", "broken", "pipe")}


@pytest.mark.parametrize(
    ("wanted", "stored"),
    [
        ("café.jpg", unicodedata.normalize("NFD", "CAFÉ.JPG").encode()),
        ("søren.jpg", "søren.jpg".encode("cp850")),
        ("Фото.jpg", "Фото.JPG".encode("cp866")),
        ("写真.jpg", "写真.jpg".encode("cp932")),
    ],
)
def test_a_name_is_found_however_a_zip_spells_it(wanted, stored):
    blank = "#" * len(stored)
    content = zipped({blank: b"it", "other.jpg": b""}).replace(blank.encode(), stored)
    files = Uploaded([("set.zip", io.BytesIO(content))])
    assert files.read(files.find(wanted)) == b"it"


def test_a_name_that_fits_two_files_is_refused_unless_it_is_exact():
    names = Spellings(["a.jpg", "A.jpg"])
    assert names.find("A.jpg") == "A.jpg"
    with pytest.raises(Unreadable, match="could be"):
        names.find("a.JPG")


def test_a_manifest_in_a_folder_finds_its_files_and_names_the_rest(tmp_path):
    rows = "file\terased\ncafé\\1.jpg\t2.jpg\ngone.jpg\t2.jpg\n".encode("cp1252")
    files = dict.fromkeys(["Cafe\u0301/1.JPG", "2.jpg", "3.jpg"], b"") | {"Manifest.tsv": rows}
    pair, gone, spare = intake.ready_made(intake.Folder(written(tmp_path, files)))
    assert pair.photo_at == str(tmp_path / "Cafe\u0301/1.JPG") and pair.outcome is None
    assert gone.note == "There is no file gone.jpg."
    assert (spare.name, spare.note) == ("3.jpg", "The manifest does not list it.")


def test_pairs_by_name_account_for_every_picture(tmp_path):
    names = ["É.1_A", "e\u0301.1_b.jpg", "e\u0301.1_b.png", "2_a.jpg", "2-b.jpg"]
    folder = intake.Folder(written(tmp_path, dict.fromkeys(names, encoded(PICTURE))))
    outcomes = {item.name: item.outcome for item in intake.ready_made(folder)}
    assert outcomes == {names[1]: None} | dict.fromkeys(names[2:], "skipped")

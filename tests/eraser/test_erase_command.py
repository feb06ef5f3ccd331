import shutil

import numpy as np
import pytest
from PIL import Image

from app.ground.errors import Conflict, Unreadable
from app.ground.writing import Outputs
from tests.helpers import COFFEE, blotches, bundled, command, encoded, run_here, with_patch, written
from workers.erase.orders import Batch, Order, for_photos, in_manifest


def test_a_manifest_with_good_and_bad_rows(tmp_path):
    shutil.copy(COFFEE, tmp_path / "coffee.png")
    shutil.copy(COFFEE, tmp_path / "no zebra.png")
    (tmp_path / "broken.jpg").write_text("not a picture")
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = blotches(1)
    (tmp_path / "turned.png").write_bytes(encoded(np.rot90(upright), exif=exif))
    hole = with_patch(upright)[1]
    (tmp_path / "hole.png").write_bytes(encoded(hole))
    (tmp_path / "list.csv").write_text(
        "file,object,mask,other\nbroken.jpg,dog,,\ncoffee.png,Spoon,,x\nmissing.jpg,dog,,\n"
        "no zebra.png,zebra,,\nturned.png,,hole.png,\n"
    )
    run = command(
        "erase", "--manifest", tmp_path / "list.csv", "--out", tmp_path / "out", "--exact-mask"
    )

    def result(name):
        return np.asarray(Image.open(tmp_path / "out" / name))

    assert run.returncode == 1
    assert "broken.jpg: This file is not a picture" in run.stderr and "2 of 5 failed" in run.stderr
    assert "found no zebra, only" in run.stdout and "cup" in run.stdout
    assert (result("no zebra.png") == bundled("coffee")).all() and not result(
        "masks/no zebra.png"
    ).any()
    changed = (result("coffee.png") != bundled("coffee")).any(2)
    assert changed.any() and (result("masks/coffee.png")[changed] == 255).all()
    assert (result("turned.png")[~hole] == upright[~hole]).all()
    assert ((result("masks/turned.png") > 0) == hole).all()


def test_a_mask_is_widened_a_bad_one_fails_its_row_and_a_second_run_is_the_same(tmp_path):
    photo = encoded(blotches(1, (128, 128)))
    hole = np.zeros((128, 128), bool)
    hole[50:70, 50:70] = True
    files = {
        "Café.PNG": photo,
        "b.png": photo,
        "m.png": encoded(hole),
        "no.png": encoded(hole & False),
    }
    rows = "file\tmask\ncafe\u0301.png\tM.png\nb.png\tno.png\n".encode("utf-16")
    written(tmp_path, files | {"list.txt": rows})
    for _ in range(2):
        run = run_here("erase", "--manifest", tmp_path / "list.txt", "--out", tmp_path / "out")
        assert run.exit_code == 1 and "no.png: It marks nothing" in run.stderr
        assert "1 of 2 failed" in run.stderr and not (tmp_path / "out/b.png").exists()
    used = np.asarray(Image.open(tmp_path / "out/masks/Café.png")) > 0
    assert used[47:73, 50:70].all() and used.sum() < 2.5 * hole.sum()


def test_results_inside_the_folder_are_not_taken_as_photos_next_time(tmp_path):
    outputs = Outputs.of("erase", written(tmp_path, {"a.jpg": b"photo"}))
    outputs.made_from(tmp_path / "a.jpg").write({"a.png": b"result", "masks/a.png": b"mask"})
    assert [order.photo.name for order in for_photos([tmp_path], "dog", outputs)] == ["a.jpg"]


def test_a_misspelt_class_gets_a_suggestion(tmp_path):
    run = command("erase", COFFEE, "--object", "spon", "--out", tmp_path)
    assert run.returncode == 1 and "Did you mean “spoon”?" in run.stderr


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffFile;Object\r\na.jpg;dog\r\n;\r\n",
        "My photos\n\n FILE , OBJECT \n a.jpg , dog \n\n",
        'object\tfile\tnotes\rdog\t"a.jpg"\tsome, words\r',
    ],
)
def test_a_manifest_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode())
    assert in_manifest(tmp_path / "list.csv", None) == [Order("a.jpg", tmp_path / "a.jpg", "dog")]


def test_a_manifest_without_the_columns_says_which(tmp_path):
    (tmp_path / "list.csv").write_text("photo,thing\na.jpg,dog\n")
    with pytest.raises(Unreadable, match=r"file \+ object"):
        in_manifest(tmp_path / "list.csv", None)


def test_no_result_overwrites_an_input_or_another_result(tmp_path):
    orders = [Order(name, tmp_path / name, "dog") for name in ("a/1.jpg", "b/1.heic", "2.png")]
    batch = Batch(orders, Outputs.of("erase", tmp_path), "png")
    assert batch.place_for(orders[0]).mask == "masks/1.png"
    for order in orders[1:]:
        with pytest.raises(Conflict, match="overwrite"):
            batch.place_for(order)

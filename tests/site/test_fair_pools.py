"""The rules that keep content and cropping from giving the answer away."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.ground.shapes import SHAPES, crop_box, shape_for_pair
from app.tables.build_notes import Original
from tests.helpers import bundled, encoded, pixels_of
from workers.pools.cues import Traits, compare
from workers.pools.originals import read_original
from workers.pools.probe import separation
from workers.pools.splitting import TOLERATED_GAP, Candidate, split

fractions = st.tuples(st.floats(0, 1), st.floats(0, 1)).map(sorted)
sides, aspects = st.integers(16, 4000), st.floats(0.2, 5)
PERSON = frozenset({"person"})
KINDS = {
    "nobody": Candidate(frozenset()),
    "alone": Candidate(PERSON, "person"),
    "group": Candidate(PERSON, "person", PERSON),
    "dog walker": Candidate(PERSON | {"dog"}, "dog", PERSON),
    "close-up": Candidate(PERSON),
}


@given(sides, sides, st.sampled_from(list(SHAPES.values())), fractions, fractions)
def test_a_crop_never_cuts_the_erased_region(width, height, aspect, across, down):
    keep = across[0] * width, down[0] * height, across[1] * width, down[1] * height
    box = crop_box((width, height), aspect, keep)
    if box is None:
        assert keep[2] - keep[0] > height * aspect or keep[3] - keep[1] > width / aspect
    else:
        assert np.isclose((box[2] - box[0]) / (box[3] - box[1]), aspect)
        assert all(0 <= box[i] <= keep[i] + 1e-6 for i in (0, 1))
        assert all(keep[i] - 1e-6 <= box[i] <= (width, height)[i - 2] for i in (2, 3))


@given(aspects, aspects)
def test_the_shape_does_not_depend_on_which_picture_is_the_erasure(first, second):
    assert shape_for_pair(SHAPES, first, second) == shape_for_pair(SHAPES, second, first)


@given(st.lists(st.sampled_from(list(KINDS.values())), min_size=2, max_size=60), st.integers(0, 99))
def test_no_photo_is_in_both_pools_and_only_the_erasable_are_erased(candidates, seed):
    decided = split(candidates, np.random.default_rng(seed))
    assert decided.real and not set(decided.erase) & set(decided.real)
    assert all(candidates[index].erased_class for index in decided.erase)
    assert bool(decided.erase) == any(one.erased_class for one in candidates)


def test_the_erased_class_is_as_common_in_one_pool_as_in_the_other():
    counts = {"nobody": 200, "alone": 400, "group": 200, "close-up": 100}
    candidates = [KINDS[kind] for kind, count in counts.items() for _ in range(count)]
    decided = split(candidates, np.random.default_rng(0))
    after = np.mean(["person" in candidates[i].classes_after for i in decided.erase])
    unaltered = np.mean(["person" in candidates[i].classes for i in decided.real])
    assert abs(after - unaltered) <= TOLERATED_GAP
    assert len(decided.erase) + len(decided.real) > 450


def test_the_probe_rarely_tells_like_pools_apart():
    rng = np.random.default_rng(0)
    checks = [separation(*rng.normal(size=(2, 30, 40))) for _ in range(20)]
    assert sum(auc > chance_limit for auc, chance_limit in checks) <= 2


def traits(width=640, height=480, file_format="PNG", quality=None, is_grey=False, softness=1):
    original = Original(width=width, height=height, format=file_format, jpeg_quality=quality)
    enlargement = (640 * 480 / (width * height)) ** 0.5
    return Traits("x", original, width / height, enlargement, softness, is_grey)


@pytest.mark.parametrize(
    ("fake", "real", "cue"),
    [
        (traits(320, 240), traits(), "size"),
        (traits(), traits(file_format="JPEG", quality=70), "compression"),
        (traits(), traits(quality=70), "compression"),
        (traits(is_grey=True), traits(), "colour"),
        (traits(640, 640), traits(), "shape"),
        (traits(softness=3), traits(), "sharpness"),
    ],
)
def test_a_cue_that_survives_rendering_is_named(fake, real, cue):
    (found,), _ = compare("generated", [fake] * 20 + [real] * 20, [real] * 40)
    assert f"differ in {cue}" in found


def test_differences_that_rendering_hides_are_only_noted():
    cues, notes = compare("generated", [traits()] * 20, [traits(4000, 3000, "JPEG", 75)] * 20)
    assert not cues
    assert all(f"differ in {what}" in " ".join(notes) for what in ("size", "format", "compression"))


@pytest.mark.parametrize("size", [10, 40, 300])
def test_like_pools_rarely_show_a_cue(size):
    rng = np.random.default_rng(size)
    photos = [
        traits(
            *rng.integers(200, 1500, 2),
            "JPEG",
            rng.integers(40, 100),
            rng.random() < 0.3,
            rng.lognormal(),
        )
        for _ in range(1000)
    ]
    draws = (
        [[photos[at] for at in pool] for pool in rng.integers(1000, size=(2, size))]
        for _ in range(100)
    )
    assert sum(bool(compare("generated", *pools)[0]) for pools in draws) <= 2


@pytest.mark.parametrize("quality", [30, 77])
def test_a_jpeg_keeps_its_quality_when_it_is_saved_as_png(quality):
    def found(content):
        return read_original(io.BytesIO(content), 10**6)[1].jpeg_quality

    jpeg = encoded(bundled("cat")[3:, 3:], "JPEG", quality=quality)
    assert found(jpeg) == pytest.approx(quality, abs=3)
    assert found(encoded(pixels_of(jpeg))) == pytest.approx(quality, abs=3)
    assert found(encoded(bundled("cat")[3:, 3:])) is None

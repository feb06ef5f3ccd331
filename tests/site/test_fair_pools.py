"""The rules that keep content and cropping from giving the answer away."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.ground.shapes import SHAPES, crop_box, shape_for_pair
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

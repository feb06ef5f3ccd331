"""A difference is planted between two sets, and the lab must find that one and no other."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import wasserstein_distance
from transformers import CLIPImageProcessor, CLIPModel

from tests.helpers import blotches, bundled, encoded, finished
from workers import compute
from workers.catalogue import ENCODER
from workers.choosing import choose
from workers.embed import descriptors, inversion, regressors, scattering
from workers.embed.collection import SIDE, view_of
from workers.embed.separation import separate

SECOND = np.arange(32) >= 16


def stripes(seed, upright=False, period=12, tint=0):
    rng = np.random.default_rng(seed)
    wave = 25 * np.sin(2 * np.pi * (np.arange(SIDE) / period + rng.random()))
    wave = wave[None, :, None] if upright else wave[:, None, None]
    ground = 0.4 * blotches(seed, (SIDE, SIDE), grain=8) + 70 + [tint, 0, -tint]
    return (ground + wave).clip(0, 255).astype(np.uint8)


def planted(**difference):
    return np.stack([stripes(i, **(difference if side else {})) for i, side in enumerate(SECOND)])


def r_squared(features, targets, fit=regressors.ridge):
    columns = np.asarray(features, np.float32), np.asarray(targets, np.float32)[:, None]
    return finished(regressors.cross_validated(fit, *columns, np.arange(len(targets))))[0]


def each(describe, views):
    return np.stack([describe(view) for view in views])


@pytest.fixture(scope="module")
def dino():
    return choose(ENCODER, "dinov2-small").model


@pytest.fixture(scope="module")
def turned(dino):
    views = planted(upright=True)
    return views, separate(dino.vectors(views), SECOND)


def test_turned_stripes_separate_and_hog_explains_it_but_colour_does_not(turned):
    views, found = turned
    component = found.coordinates[:, found.leading]
    hog = dict(descriptors.hog_descriptors(each(descriptors.hog_field, views)))
    assert found.auc[found.leading] > 0.95 and found.p[found.leading] < 0.01
    assert hog["HOG, full field"].shape[1:] == (23 * 23, 36)
    assert r_squared(hog["HOG, average"], component) > 0.7
    assert r_squared(each(descriptors.colour, views), component) < 0.2


def test_a_tint_is_recovered_by_colour_and_not_by_the_spectrum():
    views = planted(tint=25)
    assert r_squared(each(descriptors.colour, views), SECOND) > 0.7
    assert r_squared(each(descriptors.spectrum, views), SECOND) < 0.2


def test_a_change_of_scale_is_recovered_by_scattering_and_not_by_luminance():
    views, second = planted(period=40)[6:26], SECOND[6:26]
    coefficients = scattering.scattering_of(views)
    assert coefficients.shape[2] == len(scattering.PATHS) and len(scattering.below(3)) == 61
    assert r_squared(np.log(coefficients.mean(1)[:, scattering.below(4)]), second) > 0.8
    assert r_squared(each(descriptors.luminance, views), second) < 0.3
    orders = scattering.by_order(coefficients, 3)
    assert len(orders) == 7 and orders["S1 2"][~second].mean() > 1.5 * orders["S1 2"][second].mean()


def test_pictures_from_one_distribution_do_not_separate(dino):
    assert separate(dino.vectors(planted()), SECOND).separating == []


def test_the_permutation_test_cries_wolf_about_one_time_in_twenty():
    rng = np.random.default_rng(0)
    alarms = [bool(separate(rng.normal(size=(32, 20)), SECOND).separating) for _ in range(200)]
    assert 0.01 < np.mean(alarms) < 0.09


@pytest.mark.parametrize("fit", [regressors.ridge, regressors.mlp, regressors.attention])
def test_each_regressor_learns_a_signal_and_gets_no_credit_for_noise(fit):
    rng = np.random.default_rng(0)
    patches = rng.normal(size=(150, 4, 3))
    assert r_squared(patches, patches[..., 0].sum(1), fit) > 0.7
    assert r_squared(patches, rng.normal(size=150), fit) < 0.05


@given(st.integers(0, 999), st.sampled_from([2, 6, 23]))
@settings(max_examples=15)
def test_shuffling_keeps_every_patch_in_its_block(seed, block):
    places = np.tile(np.arange(23 * 23)[None, :, None], (1 + seed % 3, 1, 1))
    moved = descriptors._shuffled(places, 23, block)
    assert (np.sort(moved, 1) == places).all() and (moved != places).any()
    assert (
        np.array(np.divmod(moved, 23)) // block == np.array(np.divmod(places, 23)) // block
    ).all()


def test_transport_goes_round_the_circle_of_orientations():
    first, near, far = np.eye(9)[[0, 8, 3]].reshape(3, 1, 1, 1, 9)
    assert descriptors._transport(first, near)[0, -1] == 1
    assert descriptors._transport(first, far)[0, -1] == wasserstein_distance([0], [3])


@pytest.mark.parametrize("sign", [1, -1])
def test_inversion_moves_the_true_coordinate_and_stays_within_epsilon(dino, turned, sign):
    views, found = turned
    steer = inversion.through_encoder(dino, found, found.leading)
    after = finished(inversion.invert(steer, views[0], sign, None, 6))[-1]
    start, end = found.project(dino.vectors(np.stack([views[0], after])))[:, found.leading]
    assert sign * (end - start) > 0.1 * found.coordinates[:, found.leading].std()
    assert 0 < np.abs(after.astype(int) - views[0]).max() <= inversion.EPSILON


def test_inversion_through_scattering_leaves_plain_places_alone():
    view = stripes(0)
    view[:, :150] = 128
    rng = np.random.default_rng(0)
    coefficients = rng.uniform(0.1, 1, (40, 1, len(scattering.PATHS))).astype(np.float32)
    steer = inversion.through_scattering(coefficients, np.log(coefficients[:, 0, 1]), [3, 4])
    after = finished(inversion.invert(steer, view, 1, inversion.edge_mask(view), 3))[-1]
    before, moved = steer(compute.as_tensor(np.stack([view, after])) / 255)
    assert moved > before and (after[:, :130] == 128).all()


def test_the_clip_path_agrees_with_the_librarys_own(tiny_clip):
    picture = bundled("astronaut")
    processor = CLIPImageProcessor(size={"shortest_edge": 336}, crop_size=336)
    inputs = processor(Image.fromarray(picture), return_tensors="pt")
    expected = CLIPModel.from_pretrained(tiny_clip).get_image_features(**inputs).pooler_output[0]
    (ours,) = choose(ENCODER, str(tiny_clip)).model.vectors(view_of(encoded(picture)))
    assert torch.cosine_similarity(torch.tensor(ours), expected, dim=0) > 0.999

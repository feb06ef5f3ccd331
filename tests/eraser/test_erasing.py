"""From a class to a region, with the real models and on drawn scenes."""

import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import torch

from app.ground.errors import Unavailable
from app.ground.geometry import Stroke
from app.media.photos import Photo
from tests.helpers import bundled
from workers.erase.region import region_for
from workers.segment.instances import Instance

GROUND = np.full((400, 600, 3), (150, 160, 120), np.uint8)


def thing(name, left, top, right, bottom):
    mask = np.zeros(GROUND.shape[:2], bool)
    mask[top:bottom, left:right] = True
    return Instance(name, 0.95, (left, top, right, bottom), mask)


PERSON = thing("person", 280, 100, 330, 300)


def test_the_photographer_is_found_erased_and_not_found_again(eraser):
    photo = Photo(bundled("photographer"))
    erased = eraser.erase(photo, eraser.survey(photo, "person"), "person")
    assert erased.objects_removed == 1
    assert erased.mask[250, 100] and not erased.mask[50, 450]
    assert (erased.photo.pixels[~erased.mask] == photo.pixels[~erased.mask]).all()
    assert "person" not in eraser.survey(erased.photo).classes


def test_the_same_photo_gives_the_same_result(eraser):
    photo = Photo(bundled("coffee"))
    first, second = (eraser.erase(photo, eraser.survey(photo, "spoon"), "spoon") for _ in range(2))
    assert first.mask.any() and (first.photo.pixels == second.photo.pixels).all()


def test_rubbing_out_spares_part_of_a_painted_region(eraser):
    photo = Photo(GROUND)
    strokes = [Stroke(points=[(0.2, 0.5), (0.8, 0.5)], radius=0.05)]
    strokes.append(Stroke(points=[(0.5, 0.5)], radius=0.1, rub_out=True))
    mask = eraser.erase(photo, eraser.survey(photo), strokes=strokes).mask
    assert mask[200, 130] and mask[200, 470] and not mask[200, 300] and not mask[160, 130]


def test_what_a_person_carries_goes_too_and_what_another_carries_stays():
    bag, other = thing("backpack", 330, 130, 365, 200), thing("person", 450, 100, 500, 300)
    their_bag, dog = thing("handbag", 425, 200, 450, 240), thing("dog", 230, 250, 280, 300)
    region = region_for(GROUND, [PERSON], [bag, other, their_bag, dog])
    assert region[bag.mask].all()
    assert not region[their_bag.mask | other.mask].any()
    assert region[dog.mask].mean() < 0.15


def test_a_larger_object_gets_a_wider_margin():
    small, large = thing("car", 300, 200, 320, 220), thing("car", 300, 100, 550, 350)
    margins = [300 - region_for(GROUND, [one], [])[210].argmax() for one in (small, large)]
    assert 3 <= margins[0] < margins[1] / 2


def test_a_cast_shadow_goes_and_a_dark_road_stays():
    shadowed, road = GROUND.copy(), GROUND.copy()
    cv2.ellipse(shadowed, (370, 305), (80, 14), 8, 0, 360, (80, 86, 66), -1)
    road[295:320] = (80, 86, 66)
    assert region_for(shadowed, [PERSON], [])[312, 430]
    assert not region_for(road, [PERSON], [])[312, 430]


def test_running_out_of_memory_fails_one_photo_and_not_the_next(eraser, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="out of memory"):
        patch.setattr(eraser.segmenter.model.backbones, "detect", exhausted)
        eraser.survey(Photo(bundled("cat")))
    assert "cat" in eraser.survey(Photo(bundled("cat"))).classes


def test_a_workers_two_threads_can_share_the_segmenter(eraser):
    backbones, both_inside = eraser.segmenter.model.backbones, threading.Barrier(2, timeout=60)

    def meet(*_):
        both_inside.wait()

    pictures = [GROUND[:64, :96], GROUND[:96, :64]]
    with backbones.detr.model.register_forward_hook(meet), ThreadPoolExecutor(2) as threads:
        found = list(threads.map(backbones.detect, pictures))
    assert [one.resnet[0].shape[2:] for one in found] == [(16, 24), (24, 16)]

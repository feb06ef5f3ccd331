"""Only the pixels may give the answer away."""

import io
import re
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from app.experiment.serving import padded
from tests.helpers import Player, blotches, encoded, make_study, pixels_of, sql

TRIALS = 2000
# Four standard errors above chance, so a sound site fails less than once in 15,000 runs.
CHANCE_LIMIT = 0.5 + 4 * 0.5 / TRIALS**0.5
JPEG = encoded(blotches(1, (32, 32)), "JPEG")


def numbers_in(text, count):
    return list(text.encode().ljust(count)[:count])


def best_accuracy(features, sides):
    models = (
        HistGradientBoostingClassifier(max_iter=30),
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)),
    )
    return max(cross_val_score(model, np.array(features), sides, cv=4).mean() for model in models)


@pytest.mark.parametrize("task", ["pair", "single"])
def test_nothing_in_the_network_panel_predicts_the_answer(visitor, task):
    """The fakes are smoother than the real pictures, and many of them are square."""
    sizes = (320, 240), (240, 320), (300, 300), (400, 225)
    study = make_study(erased=4, generated=4, real=12, sizes=sizes, task=task)
    sql("UPDATE stimuli SET width = height WHERE kind = 'generated'")
    player, panel, unpadded, answers, urls = Player(visitor, study), [], [], [], []
    for _ in range(TRIALS):
        dealt = visitor.post("/s/test/pairs")
        trial = dealt.json()["pairs"][0]
        seen = [trial["number"], trial["width"], trial["height"], len(dealt.content)]
        seen += [dealt.elapsed.total_seconds(), *numbers_in(dealt.text, 240)]
        replies = [
            visitor.get(trial[url]) for url in ("left_url", "right_url", "url") if trial[url]
        ]
        for reply in replies:
            headers = sorted(item for item in reply.headers.items() if item[0] != "date")
            file_header = reply.content[: reply.content.index(b"\xff\xda")]
            seen += [reply.status_code, len(reply.content), reply.elapsed.total_seconds()]
            seen += [zlib.crc32(str(headers).encode()), zlib.crc32(file_header)]
            seen += [*Image.open(io.BytesIO(reply.content)).size, *numbers_in(reply.url.path, 52)]
            urls.append(reply.url)
        first, last = replies[0], replies[-1]
        assert len(first.content) == len(last.content) and first.content[:600] == last.content[:600]
        seen.append(first.elapsed.total_seconds() - last.elapsed.total_seconds())
        panel.append(seen)
        unpadded.append([re.search(b"\xff\xfe", reply.content[620:]).start() for reply in replies])
        answers.append(
            player.answer(trial, "left" if task == "pair" else "real").json()["target_side"]
        )

    assert len(set(urls)) == len(urls)
    assert best_accuracy(panel, answers) < CHANCE_LIMIT
    # The same classifiers find the leak at once if they are given the sizes before padding.
    assert best_accuracy(unpadded, answers) > 0.9


@given(st.integers(4, 200_000) | st.integers(65_530, 65_545))
def test_padding_reaches_any_length_and_keeps_the_picture(extra):
    grown = padded(JPEG, len(JPEG) + extra, b"seed")
    assert len(grown) == len(JPEG) + extra
    assert (pixels_of(grown) == pixels_of(JPEG)).all()
    assert len(zlib.compress(grown)) > extra

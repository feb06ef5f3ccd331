"""Simulated participants with a known effect, in the columns of a study's export."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from app.analytics.stats.effects import Column
from app.analytics.stats.scenario import Scenario

Columns = dict[str, Any]
# With pairs, skill and ease are uniform within this much either way.
SPREAD = 0.07
# Standard deviations in single-picture tasks, on the scale of d′. With noise they make one.
PEOPLES_D, PEOPLES_BIAS, PEOPLES_CHANGE, PICTURES = 0.4, 0.25, 0.2, 0.35
CONFIDENCE_LEVELS = 5


def simulate(scenario: Scenario) -> pd.DataFrame:
    rng = np.random.default_rng(scenario.seed)
    columns = played(scenario, rng)
    if scenario.template == "deep-angel":
        columns |= _pair_details(scenario, rng, columns)
    else:
        columns["response_ms"] = rng.lognormal(8, 0.5, len(columns["correct"])).round()
    return pd.DataFrame(
        {"study": _labels(np.zeros(len(columns["correct"])), "simulated")} | columns
    )


def played(scenario: Scenario, rng: np.random.Generator) -> Columns:
    """Only what the headline reads."""
    columns = (_pairs if scenario.template == "deep-angel" else _singles)(scenario, rng)
    who = columns["participant"]
    return columns | {"participant_trials": np.bincount(who)[who]}


def true_effect(scenario: Scenario) -> float:
    """With pairs, less what the ceiling takes from those who start near it."""
    if scenario.template != "deep-angel":
        return scenario.effect
    log = np.log(np.arange(scenario.trials or round(2 * scenario.typical_length)) + 1)
    offsets = np.linspace(-SPREAD, SPREAD, 30)
    starts = scenario.first_accuracy + np.add.outer(offsets, offsets).reshape(-1, 1)
    return float(np.polyfit(log, (starts + scenario.effect * log).clip(0, 1).mean(axis=0), 1)[0])


def _labels(codes: Column, *names: str) -> pd.Categorical:
    return pd.Categorical.from_codes(codes.astype(np.int8), pd.Index(names, object))


def _pairs(scenario: Scenario, rng: np.random.Generator) -> Columns:
    people, count = scenario.participants, scenario.pictures
    skill, ease = rng.uniform(-SPREAD, SPREAD, people), rng.uniform(-SPREAD, SPREAD, count)
    learns = rng.random(people) < 0.5 if scenario.two_arms else np.ones(people, bool)
    rate = learns * scenario.effect
    if scenario.slope_spread:
        rate = rng.normal(rate, scenario.slope_spread)
        # The curves cross part-way, which keeps chances clear of the ceiling.
        skill -= (rate - learns * scenario.effect) * (math.log(scenario.typical_length) - 1)
    is_control = np.arange(count) < round(scenario.control_share * count)

    rounds, playing, position = [], np.arange(people), 1
    while len(playing) and position <= (scenario.trials or math.inf):
        picture = rng.integers(count, size=len(playing))
        learned = rate[playing] * math.log(position)
        chance = scenario.first_accuracy + skill[playing] + ease[picture] + learned
        hit = rng.random(len(playing)) < np.where(is_control[picture], 0.5, chance)
        rounds.append((playing, np.full(len(playing), position), picture, hit))
        leaving = np.where(hit, scenario.quit_after_hit or 0, scenario.quit_after_miss or 0)
        playing, position = playing[rng.random(len(playing)) >= leaving], position + 1

    parts = [np.concatenate(part) for part in zip(*rounds, strict=True)]
    order = np.argsort(parts[0], kind="stable")
    who, positions, shown, correct = (part[order] for part in parts)
    return {
        "participant": who + 1,
        "position": positions,
        "picture": shown + 1,
        "correct": correct.astype(int),
        "kind": _labels(is_control[shown], "erasure", "control"),
        "arm": _labels(learns[who], "none", "reveal"),
    }


def _pair_details(scenario: Scenario, rng: np.random.Generator, columns: Columns) -> Columns:
    people, count = scenario.participants, scenario.pictures
    who, shown = columns["participant"] - 1, columns["picture"] - 1
    return {
        "target_side": _labels(rng.random(len(who)) < 0.5, "left", "right"),
        "device": _labels((rng.random(people) < 0.5)[who], "desktop", "phone"),
        "elapsed_seconds": ((columns["position"] - 1) * rng.lognormal(2, 0.4, people)[who]).round(
            3
        ),
        "planned_trials": scenario.trials or np.nan,
        "object_class": _labels((rng.random(count) < 0.6)[shown], "dog", "person"),
        "rating": rng.integers(1, 6, count)[shown],
        "objects_removed": rng.geometric(0.55, count)[shown],
        "mask_share": rng.beta(1.2, 5, count).round(6)[shown],
        "delentropy": rng.normal(4, 0.7, count).round(6)[shown],
    }


def _singles(scenario: Scenario, rng: np.random.Generator) -> Columns:
    """Signal detection: people say “fake” when the evidence passes their criterion."""
    people, template = scenario.participants, scenario.template
    treated = np.arange(people) % 2 == 1 if scenario.two_arms else np.ones(people, bool)
    who, position, block, shown = _dealt(scenario, rng, treated)
    fake, is_late = shown % 2, block == 2

    sensitivity = np.full(len(who), 2 * special.ndtri(scenario.first_accuracy))
    if template == "real-or-generated":
        sensitivity = sensitivity * scenario.two_arms + scenario.effect * treated[who]
    sensitivity += rng.normal(0, PEOPLES_D, people)[who]
    criterion = rng.normal(0, PEOPLES_BIAS, people)[who]
    explained = PEOPLES_D**2 / 4 + PEOPLES_BIAS**2 + PICTURES**2
    if template == "training":
        changes = rng.normal(scenario.effect * treated, PEOPLES_CHANGE)
        sensitivity += is_late * changes[who]
        criterion += is_late * (scenario.bias_shift * treated)[who]
    else:
        criterion += scenario.bias_shift * (np.log(position) / np.log(position.max()) - 1)
    evidence = sensitivity * (fake - 0.5) - criterion
    evidence += rng.normal(0, PICTURES, scenario.pictures)[shown]
    noise = 1 - explained - is_late * PEOPLES_CHANGE**2 / 4
    evidence += rng.standard_normal(len(who)) * np.sqrt(noise)
    said = (evidence > 0).astype(int)

    columns: Columns = {
        "participant": who + 1,
        "position": position,
        "picture": shown + 1,
        "arm": _labels(treated[who], "control", "tutorial" if template == "training" else "main"),
        "kind": _labels(fake, "real", "erasure" if template == "locate" else "generated"),
        "feedback": _labels(block == 1, "none", "plain"),
        "planned_trials": np.bincount(who)[who],
        "is_fake": fake,
    }
    if template == "training":
        columns["block"] = columns["phase"] = _labels(block, "pre", "practice", "post")
        is_held_out = shown // 2 < _held_out(scenario)
        columns["source"] = _labels(fake * (1 + is_held_out), "camera", "taught", "held out")
    elif template == "real-or-generated":
        columns["confidence"] = np.minimum(1 + (2.5 * abs(evidence)).astype(int), CONFIDENCE_LEVELS)
        columns["confidence_levels"] = np.full(len(who), CONFIDENCE_LEVELS)
    elif template == "advice":
        accuracy = np.where(treated[who], scenario.advice_accuracy, scenario.first_accuracy)
        is_right = rng.random(scenario.pictures)[shown] < accuracy
        columns |= {"first_correct": 1 * (said == fake), "advice_correct": 1 * is_right}
        follows = rng.random(len(who)) < rng.beta(3, 3, people)[who]
        said = np.where(follows, np.where(is_right, fake, 1 - fake), said)
    else:
        chance = rng.beta(2, 18, scenario.pictures).round(4)[shown]
        plain = rng.uniform(0.6, 1.4, scenario.pictures)[shown] * rng.uniform(0.7, 1.3, people)[who]
        hit = rng.random(len(who)) < chance + scenario.effect * treated[who] * plain
        clicked = np.where(said & fake, 1, np.nan)
        columns |= {"click_hit": hit * clicked, "click_chance": chance * clicked}
    return columns | {"said_fake": said, "correct": 1 * (said == fake)}


def _held_out(scenario: Scenario) -> int:
    return max(1, scenario.pictures // 8) if scenario.template == "training" else 0


def _dealt(scenario: Scenario, rng: np.random.Generator, treated: Column) -> tuple[Column, ...]:
    """Who, position, block and picture. Odd pictures are fake, and nobody sees one twice."""
    people, kept_back = len(treated), _held_out(scenario)
    pool, each = scenario.pictures // 2 - kept_back, max(1, (scenario.trials or 0) // 2)
    halves = [min(each, pool)]
    if scenario.template == "training":
        each = max(1, min(each, 2 * pool // 5))
        halves = [each, each // 2, each]

    def distinct(count: int, size: int) -> Column:
        # A random start and a stride prime to the size never repeat, and need no shuffle.
        strides = np.flatnonzero(np.gcd(np.arange(size + 1), size) == 1)
        steps = rng.choice(strides, (people, 1)) * np.arange(count)
        return np.asarray((rng.integers(size, size=(people, 1)) + steps) % size)

    real = distinct(sum(halves), pool + kept_back)
    fake = distinct(sum(halves), pool) + kept_back
    if new := min(kept_back, each // 2):
        fake[:, -new:] = distinct(new, kept_back)
    ends = np.cumsum(halves)[:-1]
    blocks = zip(np.split(2 * real, ends, 1), np.split(2 * fake + 1, ends, 1), strict=True)
    shown = np.hstack([rng.permuted(np.hstack(both), axis=1) for both in blocks])
    block = np.repeat(np.arange(len(halves)), 2 * np.array(halves))
    takes = (block != 1) | treated[:, None]
    who, at = np.nonzero(takes)
    return who, takes.cumsum(axis=1)[takes], block[at], shown[takes]

"""Where each column of the codebook comes from: one table, or else other columns.

PostgreSQL joins nothing here. A name that is not in the codebook is only a step to others.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.analytics.packing import Packed, label, moment, number, truth
from app.experiment import flags
from app.tables.experiment import SIDES

OF_TRIAL: dict[str, Packed] = {
    "position": number("position"),
    "block_position": number("position - positions_before"),
    "kind": label("kind"),
    "picture": number("target_id"),
    "other_id": number("other_id"),
    "right_answer": label("target_side"),
    "shape": label("shape"),
    "target_repeated": truth("target_repeated"),
    "other_repeated": truth("other_repeated"),
    "step": number("step"),
}
OF_ANSWER: dict[str, Packed] = {
    "choice": label("choice"),
    "correct": truth("correct"),
    "response_ms": number("response_ms"),
    "hidden_ms": number("hidden_ms"),
    "zoomed": truth("zoomed"),
    "device": label("device"),
    "viewport_width": number("viewport_width"),
    "viewport_height": number("viewport_height"),
    "too_fast": truth(flags.TOO_FAST),
    "after_results": truth("after_results"),
    "side_run": number("side_run"),
    "answered_at": moment("answered_at"),
    "details": label("coalesce(details::text, '{}')"),
}
# What a block's options recorded under these names, and empty where the block did not ask.
OF_DETAILS = (
    "confidence",
    "reason",
    "shown_ms",
    "click_x",
    "click_y",
    "click_hit",
    "click_chance",
    "first_choice",
    "first_response_ms",
    "advice",
    "advice_chance",
)
OF_PARTICIPANT = {
    "study": "CASE WHEN is_preview THEN 'simulated' ELSE %(slug)s::text END",
    "arm": "arm",
    "failed_question": "failed_question",
    "shared_address": (
        "EXISTS (SELECT FROM participants e WHERE e.address_hash = p.address_hash AND e.id < p.id)"
    ),
}
OF_BLOCK = {
    "block": "name",
    "phase": "phase",
    "task": "task",
    "feedback": "feedback",
    "confidence_levels": "confidence",
    "planned_trials": "planned",
}
OF_PICTURE = {
    "source": "tags ->> 'source'",
    "picture_name": "name",
    "object_class": "object_class",
    "objects_removed": "objects_removed",
    "mask_share": "round(mask_share * 1e6::float8) / 1e6",
    "delentropy": "round(delentropy * 1e6::float8) / 1e6",
    "rating": "rating",
    "segmenter": "segmenter",
    "inpainter": "inpainter",
}

# Each function's parameters name the columns that it needs. It gets all of a participant's
# answers together, in order, before any filter.
DERIVED: dict[str, Callable[..., pa.Array]] = {}


def _derived(function: Callable[..., pa.Array]) -> Callable[..., pa.Array]:
    DERIVED[function.__name__] = function
    return function


def tested(labels: pa.Array, test: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Tests each distinct label once."""
    return test(labels.dictionary).take(labels.indices)


def _among(labels: pa.Array, *wanted: str) -> pa.Array:
    return tested(labels, lambda distinct: pc.is_in(distinct, pa.array(wanted)))


def _only(rows: pa.Array, values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return pa.DictionaryArray.from_arrays(_only(rows, values.indices), values.dictionary)
    return pc.if_else(rows, values, None)


def _same(first: pa.Array, second: pa.Array) -> pa.Array:
    codes = pc.index_in(first.dictionary, second.dictionary).fill_null(-1)
    return pc.equal(codes.take(first.indices), second.indices)


def _over_theirs(reduce: np.ufunc, participant: pa.Array, values: Any) -> Any:
    """For each answer, the total of all its participant's."""
    starts = np.flatnonzero(np.diff(participant.to_numpy(), prepend=-1))
    totals = reduce.reduceat(np.asarray(values), starts)
    return totals.repeat(np.diff(starts, append=len(participant)))


@_derived
def is_single(right_answer: pa.Array) -> pa.Array:
    return pc.invert(_among(right_answer, *SIDES))


@_derived
def other_picture(is_single: pa.Array, other_id: pa.Array) -> pa.Array:
    return _only(pc.invert(is_single), other_id)


@_derived
def target_side(is_single: pa.Array, right_answer: pa.Array) -> pa.Array:
    return _only(pc.invert(is_single), right_answer)


@_derived
def is_fake(is_single: pa.Array, kind: pa.Array) -> pa.Array:
    return _only(is_single, _among(kind, "erasure", "generated"))


@_derived
def said_fake(is_single: pa.Array, choice: pa.Array) -> pa.Array:
    return _only(is_single, _among(choice, "fake"))


@_derived
def first_correct(first_choice: pa.Array, right_answer: pa.Array) -> pa.Array:
    return _same(first_choice, right_answer)


@_derived
def advice_correct(advice: pa.Array, right_answer: pa.Array) -> pa.Array:
    return _same(advice, right_answer)


@_derived
def answered_on(answered_at: pa.Array) -> pa.Array:
    days = pa.array(answered_at.to_numpy().astype("datetime64[D]")).dictionary_encode()
    return pa.DictionaryArray.from_arrays(days.indices, days.dictionary.cast(pa.string()))


@_derived
def elapsed_seconds(participant: pa.Array, answered_at: pa.Array) -> pa.Array:
    micros = answered_at.cast(pa.int64()).to_numpy()
    seconds = (micros - _over_theirs(np.minimum, participant, micros)) / 1e6
    return pa.array(seconds.round(3))


@_derived
def participant_trials(participant: pa.Array, position: pa.Array) -> pa.Array:
    return pa.array(_over_theirs(np.maximum, participant, position.fill_null(0)))


@_derived
def same_side(participant: pa.Array, number: pa.Array, side_run: pa.Array) -> pa.Array:
    answers = _over_theirs(np.maximum, participant, number)  # they have no gaps
    return pa.array(flags.same_side(answers, _over_theirs(np.maximum, participant, side_run)))


@_derived
def failed_attention(
    participant: pa.Array, kind: pa.Array, correct: pa.Array, failed_question: pa.Array
) -> pa.Array:
    missed = pc.and_not(_among(kind, "attention"), correct)
    return pc.or_(pa.array(_over_theirs(np.logical_or, participant, missed)), failed_question)

"""Every column of the export: its type, where it comes from, and what it means."""

from typing import NamedTuple

from app.experiment import flags


class Column(NamedTuple):
    type: str
    sql: str
    meaning: str


def _detail(name: str, type: str, meaning: str) -> dict[str, Column]:
    """What one of a block's options recorded. It is empty where the block did not ask."""
    return {name: Column(type, f"a.details ->> '{name}'", meaning)}


def _if_single(sql: str, otherwise: str = "NULL") -> str:
    return f"CASE WHEN b.task = 'single' THEN {sql} ELSE {otherwise} END"


# p is the participant, t the trial, b its block, a its answer, s its picture, and whole the totals.
CODEBOOK = {
    "study": Column(
        "string",
        "CASE WHEN p.is_preview THEN 'simulated' ELSE st.slug END",
        "The study's address, or simulated in a rehearsal.",
    ),
    "participant": Column("int64", "p.id", "An anonymous number for the participant."),
    "arm": Column("string", "p.arm", "The arm to which the participant was assigned."),
    "block": Column("string", "b.name", "The block of the protocol that the trial belongs to."),
    "phase": Column("string", "b.phase", "pre, practice or post, in a training study."),
    "task": Column("string", "b.task", "pair, or single for one picture."),
    "feedback": Column("string", "b.feedback", "What followed the answer: none, plain or rich."),
    "number": Column(
        "int64", "t.number", "The trial's place in all that the participant saw, from 1."
    ),
    "position": Column(
        "int64", "t.position", "The same without attention checks, for which it is empty."
    ),
    "block_position": Column(
        "int64", "t.position - t.positions_before", "The position within its block."
    ),
    "kind": Column(
        "string",
        "t.kind",
        "erasure or generated, by the fake; real, for a single real picture; "
        "control, for a pair with no fake; or attention.",
    ),
    "picture": Column(
        "int64",
        "t.target_id",
        "The single picture, or a pair's picture to choose: its fake, control or marked one.",
    ),
    "other_picture": Column(
        "int64", _if_single("NULL", "t.other_id"), "The real picture of a pair."
    ),
    "source": Column(
        "string", "s.tags ->> 'source'", "The generator or collection that the picture is from."
    ),
    "target_side": Column(
        "string",
        _if_single("NULL", "t.target_side"),
        "Where a pair's picture to choose was: left or right (above or below on a narrow screen).",
    ),
    "choice": Column(
        "string", "a.choice", "The final answer: left or right, or else real or fake."
    ),
    "correct": Column("int64", "a.correct::int", "1 if the choice was right."),
    "is_fake": Column(
        "int64",
        _if_single("(t.kind IN ('erasure', 'generated'))::int"),
        "1 if the single picture is fake. Empty for pairs.",
    ),
    "said_fake": Column(
        "int64",
        _if_single("(a.choice = 'fake')::int"),
        "1 if they called it fake. Empty for pairs.",
    ),
    **_detail("confidence", "int64", "How sure they were, from 1 (guessing) up."),
    "confidence_levels": Column("int64", "b.confidence", "The top of that scale (certain)."),
    **_detail("reason", "string", "Why, in their own words. Read these before you publish them."),
    **_detail(
        "shown_ms",
        "int64",
        "How long a timed look really lasted. Empty if the page was lost during it.",
    ),
    **_detail(
        "click_x", "float64", "Where they pointed, from 0 at the left of the picture as shown to 1."
    ),
    **_detail("click_y", "float64", "The same from the top."),
    **_detail(
        "click_hit",
        "int64",
        "1 if that was in the erased region or within 2% of it. Empty without a region.",
    ),
    **_detail(
        "click_chance", "float64", "The share of the picture in which a click would have hit."
    ),
    **_detail("first_choice", "string", "Their answer before the advice."),
    "first_correct": Column(
        "int64",
        "(a.details ->> 'first_choice' = t.target_side)::int",
        "1 if that answer was right.",
    ),
    **_detail("first_response_ms", "int64", "How long it took."),
    **_detail("advice", "string", "The detector's answer."),
    **_detail("advice_chance", "float64", "How sure they were told that it was, from 0.5 to 1."),
    "advice_correct": Column(
        "int64", "(a.details ->> 'advice' = t.target_side)::int", "1 if the advice was right."
    ),
    "response_ms": Column(
        "int64",
        "a.response_ms",
        "From the pictures, or else the advice, being painted to the choice, timed by the browser.",
    ),
    "hidden_ms": Column("int64", "a.hidden_ms", "How much of that time the tab was hidden."),
    "zoomed": Column("int64", "a.zoomed::int", "1 if the participant zoomed in in this trial."),
    "device": Column(
        "string", "a.device", "phone, tablet or desktop, by the browser's own description."
    ),
    "viewport_width": Column("int64", "a.viewport_width", "In CSS pixels."),
    "viewport_height": Column("int64", "a.viewport_height", "In CSS pixels."),
    "shape": Column("string", "t.shape", "The shape to which the pictures were cropped."),
    "answered_on": Column("string", "a.answered_at::date", "The day of the answer, in UTC."),
    "elapsed_seconds": Column(
        "float64",
        "round(date_part('epoch', a.answered_at - whole.began) * 1000) / 1000",
        "Since the participant's first answer.",
    ),
    "participant_trials": Column(
        "int64", "whole.trials", "The participant's last position, before any filter."
    ),
    "planned_trials": Column("int64", "b.planned", "The arm's fixed length; empty if open-ended."),
    "target_repeated": Column(
        "int64", "t.target_repeated::int", "1 if the participant had seen this picture before."
    ),
    "other_repeated": Column(
        "int64", "t.other_repeated::int", "1 if they had seen the other picture before."
    ),
    "too_fast": Column(
        "int64",
        f"({flags.TOO_FAST})::int",
        f"Flag: the answer took under {flags.TOO_FAST_MS} ms.",
    ),
    "same_side": Column(
        "int64",
        "whole.same_side::int",
        f"Flag: a run on one side so long that chance gives it to "
        f"{flags.HONEST_SHARE:.0%} of people at most.",
    ),
    "failed_attention": Column(
        "int64",
        "whole.failed_attention::int",
        "Flag: the participant missed an attention check or a flagging question, at any point.",
    ),
    "shared_address": Column(
        "int64",
        "whole.shared_address::int",
        "Flag: an earlier participant of this study had the same IP address.",
    ),
    "after_results": Column(
        "int64",
        "a.after_results::int",
        "Flag: the participant had looked at their own curve before this answer.",
    ),
    "picture_name": Column("string", "s.name", "The file that the picture came from."),
    "object_class": Column("string", "s.object_class", "What was erased."),
    "objects_removed": Column("int64", "s.objects_removed", "How many objects were erased."),
    "mask_share": Column(
        "float64",
        "round(s.mask_share * 1e6::float8) / 1e6",
        "The share of the uncropped picture that was filled in.",
    ),
    "delentropy": Column(
        "float64",
        "round(s.delentropy * 1e6::float8) / 1e6",
        "Larkin's delentropy of the picture in bits, with its longer side at 640 pixels.",
    ),
    "rating": Column("int64", "s.rating", "Quality from 1 (best) to 5; empty if nobody rated it."),
    "segmenter": Column(
        "string",
        "s.segmenter",
        "The model that outlined the objects, with the start of its checksum.",
    ),
    "inpainter": Column("string", "s.inpainter", "The model that filled the hole, likewise."),
}
TAG_PREFIX = "tag_"
TAG_MEANING = "One column for each tag that the study's pictures were imported with."
PARTICIPANT_COLUMNS = {
    "participant": "The same number as in the trials.",
    "arm": "The arm to which they were assigned.",
    "outcome": "completed, screened out, withdrew, or did not finish.",
    "consented_on": "The day on which they agreed, in UTC.",
    "minutes": "From consent to their end. Empty if they withdrew or did not finish.",
    "last_block": "The last block that they reached.",
    "answers": "How many trials they answered, attention checks included.",
    "failed_attention": "1 if they missed an attention check or a flagging question.",
    "earlier_participant": "In a follow-up, their number in the earlier study.",
}
FORM_COLUMNS = {
    "BLOCK: QUESTION": "Their answer, at their last try. Read free text before you publish it.",
    "BLOCK: tries": "How often they answered those questions.",
    "BLOCK: seconds": "How long they spent on that page or those questions, in all.",
}

"""Every column of the exports: its type and what it means. `sources.py` says where it is from."""

from typing import NamedTuple

from app.experiment import flags


class Column(NamedTuple):
    type: str
    meaning: str


CODEBOOK = {
    "study": Column("string", "The study's address, or simulated in a rehearsal."),
    "participant": Column("int64", "An anonymous number for the participant."),
    "arm": Column("string", "The arm to which the participant was assigned."),
    "block": Column("string", "The block of the protocol that the trial belongs to."),
    "phase": Column("string", "pre, practice or post, in a training study."),
    "task": Column("string", "pair, or single for one picture."),
    "feedback": Column("string", "What followed the answer: none, plain or rich."),
    "number": Column("int64", "The trial's place in all that the participant saw, from 1."),
    "position": Column("int64", "The same without attention checks, for which it is empty."),
    "block_position": Column("int64", "The position within its block."),
    "kind": Column(
        "string",
        "erasure or generated, by the fake; real, for a single real picture; "
        "control, for a pair with no fake; or attention.",
    ),
    "picture": Column(
        "int64",
        "The single picture, or a pair's picture to choose: its fake, control or marked one.",
    ),
    "other_picture": Column("int64", "The real picture of a pair."),
    "source": Column("string", "The generator or collection that the picture is from."),
    "target_side": Column(
        "string",
        "Where a pair's picture to choose was: left or right (above or below on a narrow screen).",
    ),
    "choice": Column("string", "The final answer: left or right, or else real or fake."),
    "correct": Column("int64", "1 if the choice was right."),
    "is_fake": Column("int64", "1 if the single picture is fake. Empty for pairs."),
    "said_fake": Column("int64", "1 if they called it fake. Empty for pairs."),
    "confidence": Column("int64", "How sure they were, from 1 (guessing) up."),
    "confidence_levels": Column("int64", "The top of that scale (certain)."),
    "reason": Column("string", "Why, in their own words. Read these before you publish them."),
    "shown_ms": Column(
        "int64", "How long a timed look really lasted. Empty if the page was lost during it."
    ),
    "click_x": Column(
        "float64", "Where they pointed, from 0 at the left of the picture as shown to 1."
    ),
    "click_y": Column("float64", "The same from the top."),
    "click_hit": Column(
        "int64", "1 if that was in the erased region or within 2% of it. Empty without a region."
    ),
    "click_chance": Column("float64", "The share of the picture in which a click would have hit."),
    "first_choice": Column("string", "Their answer before the advice."),
    "first_correct": Column("int64", "1 if that answer was right."),
    "first_response_ms": Column("int64", "How long it took."),
    "advice": Column("string", "The detector's answer."),
    "advice_chance": Column("float64", "How sure they were told that it was, from 0.5 to 1."),
    "advice_correct": Column("int64", "1 if the advice was right."),
    "response_ms": Column(
        "int64",
        "From the pictures, or else the advice, being painted to the choice, timed by the browser.",
    ),
    "hidden_ms": Column("int64", "How much of that time the tab was hidden."),
    "zoomed": Column("int64", "1 if the participant zoomed in in this trial."),
    "device": Column("string", "phone, tablet or desktop, by the browser's own description."),
    "viewport_width": Column("int64", "In CSS pixels."),
    "viewport_height": Column("int64", "In CSS pixels."),
    "shape": Column("string", "The shape to which the pictures were cropped."),
    "answered_on": Column("string", "The day of the answer, in UTC."),
    "elapsed_seconds": Column("float64", "Since the participant's first answer."),
    "participant_trials": Column("int64", "The participant's last position, before any filter."),
    "planned_trials": Column("int64", "The arm's fixed length; empty if open-ended."),
    "target_repeated": Column("int64", "1 if the participant had seen this picture before."),
    "other_repeated": Column("int64", "1 if they had seen the other picture before."),
    "too_fast": Column("int64", f"Flag: the answer took under {flags.TOO_FAST_MS} ms."),
    "same_side": Column(
        "int64",
        f"Flag: a run on one side so long that chance gives it to "
        f"{flags.HONEST_SHARE:.0%} of people at most.",
    ),
    "failed_attention": Column(
        "int64",
        "Flag: the participant missed an attention check or a flagging question, at any point.",
    ),
    "shared_address": Column(
        "int64", "Flag: an earlier participant of this study had the same IP address."
    ),
    "after_results": Column(
        "int64", "Flag: the participant had looked at their own curve before this answer."
    ),
    "picture_name": Column("string", "The file that the picture came from."),
    "object_class": Column("string", "What was erased."),
    "objects_removed": Column("int64", "How many objects were erased."),
    "mask_share": Column("float64", "The share of the uncropped picture that was filled in."),
    "delentropy": Column(
        "float64", "Larkin's delentropy of the picture in bits, with its longer side at 640 pixels."
    ),
    "rating": Column("int64", "Quality from 1 (best) to 5; empty if nobody rated it."),
    "segmenter": Column(
        "string", "The model that outlined the objects, with the start of its checksum."
    ),
    "inpainter": Column("string", "The model that filled the hole, likewise."),
}
TAG_PREFIX = "tag_"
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


def described(name: str) -> Column:
    return CODEBOOK.get(name, Column("string", "A tag that the picture was imported with."))

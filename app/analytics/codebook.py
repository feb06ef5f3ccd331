"""Every column of the export: its type, where it comes from, and what it means."""

from typing import NamedTuple

from app.tables.experiment import SAME_SIDE_RUN, TOO_FAST_MS


class Column(NamedTuple):
    type: str
    sql: str
    meaning: str


# p is the participant, t the trial, a its answer, s the picture to choose, and whole the totals.
CODEBOOK = {
    "study": Column("string", "st.slug", "The study's address."),
    "participant": Column("int64", "p.id", "An anonymous number for the participant."),
    "external_id": Column(
        "string",
        "p.external_id",
        "The Prolific ID, or the ID in the recruiting link. Remove it before publishing.",
    ),
    "arm": Column(
        "string", "p.arm", "The feedback that the participant was assigned: none, reveal or rich."
    ),
    "number": Column(
        "int64", "t.number", "The pair's place in all that the participant saw, from 1."
    ),
    "position": Column(
        "int64", "t.position", "The same without attention checks, for which it is empty."
    ),
    "kind": Column(
        "string", "t.kind", "erasure; control, where nothing was removed; or attention."
    ),
    "picture": Column(
        "int64",
        "t.target_id",
        "The picture to choose: the erasure, the control, or the marked one.",
    ),
    "other_picture": Column("int64", "t.other_id", "The unaltered picture beside it."),
    "target_side": Column(
        "string",
        "t.target_side",
        "Where the picture to choose was: left or right (above or below on a narrow screen).",
    ),
    "choice": Column("string", "a.choice", "The side that the participant chose."),
    "correct": Column("int64", "a.correct::int", "1 if the choice was the target side."),
    "response_ms": Column(
        "int64",
        "a.response_ms",
        "From both pictures being painted to the choice, timed by the browser.",
    ),
    "hidden_ms": Column("int64", "a.hidden_ms", "How much of that time the tab was hidden."),
    "zoomed": Column("int64", "a.zoomed::int", "1 if the participant zoomed in on this pair."),
    "device": Column(
        "string", "a.device", "phone, tablet or desktop, by the browser's own description."
    ),
    "viewport_width": Column("int64", "a.viewport_width", "In CSS pixels."),
    "viewport_height": Column("int64", "a.viewport_height", "In CSS pixels."),
    "shape": Column("string", "t.shape", "The shape to which both pictures were cropped."),
    "answered_at": Column(
        "string",
        """to_char(a.answered_at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')""",
        "When the answer was stored, in UTC.",
    ),
    "elapsed_seconds": Column(
        "float64",
        "round(date_part('epoch', a.answered_at - whole.began) * 1000) / 1000",
        "Since the participant's first answer.",
    ),
    "participant_trials": Column(
        "int64", "whole.trials", "The participant's last position, before any filter."
    ),
    "planned_trials": Column(
        "int64", "st.trials", "The study's fixed length; empty if open-ended."
    ),
    "target_repeated": Column(
        "int64", "t.target_repeated::int", "1 if the participant had seen this picture before."
    ),
    "other_repeated": Column(
        "int64", "t.other_repeated::int", "1 if they had seen the other picture before."
    ),
    "too_fast": Column(
        "int64",
        f"(a.response_ms < {TOO_FAST_MS})::int",
        f"Flag: the answer took under {TOO_FAST_MS} ms.",
    ),
    "same_side": Column(
        "int64",
        "whole.same_side::int",
        f"Flag: the participant chose one side {SAME_SIDE_RUN} times running, at any point.",
    ),
    "failed_attention": Column(
        "int64",
        "whole.failed_attention::int",
        "Flag: the participant missed an attention check, at any point.",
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

"""The export's flags, by which answers can be left out."""

from app.studies.protocol import Flag

__all__ = ["FLAG_TITLES", "Flag"]

FLAG_TITLES: dict[Flag, str] = {
    "too_fast": "answers that came too fast",
    "same_side": "participants with a long run on one side",
    "failed_attention": "participants who failed an attention check",
    "shared_address": "participants who share an address with an earlier one",
    "after_results": "answers given after seeing the results",
}

"""When an answer or a participant is flagged. The SQL is over an answer `a` and its trial `t`."""

from typing import Any

TOO_FAST_MS = 300
# Of people who choose sides at random, at most this share is flagged, however long they play.
HONEST_SHARE = 0.01

TOO_FAST = f"a.response_ms < {TOO_FAST_MS}"
# Over all of a participant's answers.
MISSED_A_CHECK = "bool_or(t.kind = 'attention' AND NOT a.correct)"


def same_side(answers: Any, longest_run: Any) -> Any:
    """For numbers or arrays. Among n answers, a run of r has a chance of at most (n-r+2) / 2^r."""
    return (answers - longest_run + 2) * 0.5**longest_run <= HONEST_SHARE

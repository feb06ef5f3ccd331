"""When an answer or a participant is flagged, as SQL over an answer `a` and its trial `t`."""

TOO_FAST_MS = 300
# Of people who choose sides at random, at most this share is flagged, however long they play.
HONEST_SHARE = 0.01

TOO_FAST = f"a.response_ms < {TOO_FAST_MS}"
# These two are over all of a participant's answers. Among n, a run of r has a chance of at most
# (n - r + 2) / 2^r.
SAME_SIDE = (
    "(count(*) - max(a.side_run) + 2) * power(0.5::float8, least(max(a.side_run), 60)) "
    f"<= {HONEST_SHARE}"
)
MISSED_A_CHECK = "bool_or(t.kind = 'attention' AND NOT a.correct)"

"""What a protocol allows, but its author is unlikely to have meant."""

from collections.abc import Iterator

from app.studies.protocol import Protocol
from app.studies.words import STOCK


def doubts(protocol: Protocol) -> Iterator[str]:
    used = {name for arm in protocol.arms for name in arm.blocks}
    for block in protocol.blocks:
        if block.name not in used:
            yield f"The block “{block.name}” is in no arm, so nobody sees it."
    for trials in protocol.trial_blocks:
        if trials.attention_every and trials.count and trials.length == trials.count:
            yield f"The block “{trials.name}” ends before its first attention check."
    for arm in protocol.arm_names:
        phases = {block.phase for block in protocol.trials_of(arm)}
        if ("pre" in phases) != ("post" in phases):
            yield f"The arm “{arm}” needs both a pre-test and a post-test to show a change."
    if len(protocol.arms) > 1 and any(block.count is None for block in protocol.trial_blocks):
        yield (
            "Play is open-ended, and an arm can change who keeps playing. Arms are fairly compared "
            "only at a fixed number of trials."
        )
    left = len(STOCK) - len(protocol.words)
    if left and protocol.language.partition("-")[0] != "en":
        yield (
            f"The language is “{protocol.language}”, but {left} of the stock words are still in "
            "English. Replace them under Words, on the Design tab."
        )

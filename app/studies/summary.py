"""A protocol in plain words, for the overview and the report."""

from app.studies.blocks import Block, Page, Questions, Trials
from app.studies.protocol import Protocol


def block_in_words(block: Block) -> str:
    if isinstance(block, Page):
        wait = f", for at least {block.least_seconds} seconds" * bool(block.least_seconds)
        return f"a page to read{wait}"
    if isinstance(block, Questions):
        count, checked = len(block.questions), sum(one.has_right_answers for one in block.questions)
        return f"{count} question{'s' * (count > 1)}" + f", {checked} with a right answer" * bool(
            checked
        )
    return ", ".join(filter(None, _trials_in_words(block)))


def _trials_in_words(block: Trials) -> list[str | None]:
    noun = "pairs" if block.task == "pair" else "single pictures"
    tags = {**block.tags, **block.fake_tags, **block.real_tags}

    def when(condition: object, words: str) -> str | None:
        return words if condition else None

    return [
        f"{block.count} {noun}"
        if block.count
        else f"as many {noun} as they like from {block.minimum} up",
        when(block.task == "single", f"{block.fake_share:.0%} of them fake"),
        when(block.fakes != "any", f"with {block.fakes} fakes only"),
        when(
            block.held_out_share,
            f"{block.held_out_share:.0%} of the fakes from the held-out source",
        ),
        when(tags, f"chosen by {' and '.join(tags)}"),
        when(block.matched, "matched by scene"),
        when(block.control_share, f"{block.control_share:.0%} of them controls"),
        when(block.repeats == "any", "drawn with replacement"),
        when(block.exposure_ms, f"shown for {block.exposure_ms} ms"),
        f"with {block.feedback.replace('none', 'no')} feedback",
        when(block.advice, "a detector's advice"),
        when(block.locate, "a click on the edit"),
        when(block.confidence, f"a {block.confidence}-point confidence scale"),
        when(block.why, "a question on why"),
        when(block.attention_every, f"an attention check after every {block.attention_every}"),
    ]


def arms_in_words(protocol: Protocol) -> dict[str, dict[str, str]]:
    """By arm, and then by block in their order."""
    return {
        arm: {block.name: block_in_words(block) for block in protocol.blocks_of(arm)}
        for arm in protocol.arm_names
    }

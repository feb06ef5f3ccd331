from typing import Annotated, Literal, Self

from pydantic import model_validator

from app.studies.fields import BlankIsNone, Line, Name, OneOrMany, Part, labelled

Tags = dict[Name, Annotated[list[Line], OneOrMany, labelled("Values", min_length=1)]]


class Trials(Part):
    """Pictures to judge, in pairs or one at a time."""

    name: Annotated[Name, labelled("Name", "Participants do not see it.")]
    type: Literal["trials"] = "trials"
    task: Annotated[
        Literal["pair", "single"],
        labelled("Task", "Choose the fake of a pair, or say whether a single picture is fake."),
    ] = "pair"
    count: Annotated[
        int | None,
        labelled("Number of trials", "Empty for open-ended play.", ge=1, le=1000),
        BlankIsNone,
    ] = None
    minimum: Annotated[
        int, labelled("Minimum", "Open-ended play can be finished after this many.", ge=1, le=1000)
    ] = 10
    feedback: Annotated[
        Literal["none", "plain", "rich"],
        labelled(
            "Feedback",
            "Plain says right or wrong. Rich also shows an erasure's original and outline, and a "
            "picture's source and explanation.",
        ),
    ] = "none"
    phase: Annotated[
        Literal["pre", "practice", "post"] | None,
        BlankIsNone,
        labelled("Part of a training study", "The report compares the pre-test and the post-test."),
    ] = None
    question: Annotated[
        Line | None, BlankIsNone, labelled("Question", "Empty for the study's usual one.")
    ] = None

    fakes: Annotated[Literal["any", "erased", "generated"], labelled("Kind of fakes")] = "any"
    tags: Annotated[Tags, labelled("Tags that every picture must have", max_length=20)] = {}
    fake_tags: Annotated[Tags, labelled("Tags that the fakes must have", max_length=20)] = {}
    real_tags: Annotated[Tags, labelled("Tags that the real ones must have", max_length=20)] = {}
    fake_share: Annotated[float, labelled("Share of fakes", "For single pictures.", ge=0, le=1)] = (
        0.5
    )
    held_out_share: Annotated[
        float, labelled("Share of the fakes that come from the held-out source", ge=0, le=1)
    ] = 0
    control_share: Annotated[
        float, labelled("Share of control pairs", "They have no fake. In 2019: 0.07.", ge=0, le=0.5)
    ] = 0
    matched: Annotated[bool, labelled("Both pictures of a pair show the same scene")] = False
    repeats: Annotated[
        Literal["never", "unaltered", "any"],
        labelled(
            "Pictures that may be shown again",
            "None; unaltered photos, once all have been seen; or any, as in the 2019 study.",
        ),
    ] = "never"
    attention_every: Annotated[
        int | None,
        labelled("Attention check after every", "Trials. Empty for none.", ge=2, le=100),
        BlankIsNone,
    ] = None

    # Each of these names a module in `app.experiment.options`, and one in static/game/options.
    exposure_ms: Annotated[
        int | None,
        labelled("Show the pictures for", "Milliseconds. Empty for no limit.", ge=50, le=60_000),
        BlankIsNone,
    ] = None
    advice: Annotated[bool, labelled("Show a detector's advice, and ask again")] = False
    locate: Annotated[bool, labelled("Ask where the edit is")] = False
    confidence: Annotated[
        int | None,
        labelled("Points on a confidence scale", "Empty for no scale.", ge=2, le=9),
        BlankIsNone,
    ] = None
    why: Annotated[bool, labelled("Ask why, in a few words")] = False

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        if self.task == "single" and (self.control_share or self.matched):
            raise ValueError("control pairs and matching by scene are for pairs only")
        if self.task == "pair" and self.fake_share != 0.5:
            raise ValueError("a pair always has one fake; set a share of control pairs instead")
        if self.locate and self.fakes == "generated":
            raise ValueError("a generated picture has no edit to point at")
        return self

    def with_checks(self, trials: int) -> int:
        """How many are seen, attention checks included. None of those comes last."""
        return trials + (trials - 1) // self.attention_every if self.attention_every else trials

    @property
    def length(self) -> int | None:
        return self.count and self.with_checks(self.count)

    @property
    def least_length(self) -> int:
        return self.with_checks(self.count or self.minimum)

    @property
    def fake_count(self) -> int:
        """How many fakes the block shows at its shortest."""
        trials = self.count or self.minimum
        return trials if self.task == "pair" else round(trials * self.fake_share)

from typing import Annotated, Literal, Self

from pydantic import model_validator

from app.studies.fields import RARELY, BlankIsNone, InForm, Line, Name, OneOrMany, Part, labelled

Tags = dict[Name, Annotated[list[Line], OneOrMany, labelled("Values", min_length=1)]]
WHICH = "Which pictures"


class Trials(Part):
    """Pictures to judge, in pairs or one at a time."""

    name: Annotated[Name, labelled("Name", "Participants do not see it.")]
    type: Literal["trials"] = "trials"
    task: Annotated[
        Literal["pair", "single"],
        labelled("Task"),
        InForm(
            {
                "pair": "A pair: Choose the fake of the two.",
                "single": "A single picture: Say whether it is fake.",
            }
        ),
    ] = "pair"
    count: Annotated[
        int | None,
        labelled("Number of trials", "Empty for open-ended play.", ge=1, le=1000),
        InForm(empty="Open-ended"),
        BlankIsNone,
    ] = None
    minimum: Annotated[
        int, labelled("Minimum", "Open-ended play can be finished after this many.", ge=1, le=1000)
    ] = 10
    feedback: Annotated[
        Literal["none", "plain", "rich"],
        labelled("Feedback"),
        InForm(
            {
                "none": "None: They go straight on.",
                "plain": "Plain: Right or wrong.",
                "rich": "Rich: Also the original, or the source and an explanation.",
            }
        ),
    ] = "none"
    phase: Annotated[
        Literal["pre", "practice", "post"] | None,
        BlankIsNone,
        labelled("Part of a training study", "The report compares the pre-test and the post-test."),
        InForm(
            {None: "No", "pre": "Pre-test", "practice": "Practice", "post": "Post-test"},
            under=RARELY,
        ),
    ] = None
    question: Annotated[
        Line | None,
        BlankIsNone,
        labelled("Question", "Empty for the study's usual one."),
        InForm(under=RARELY),
    ] = None

    fakes: Annotated[
        Literal["any", "erased", "generated"],
        labelled("Kind of fakes"),
        InForm({"any": "Any", "erased": "Erasures", "generated": "Generated"}, under=WHICH),
    ] = "any"
    tags: Annotated[
        Tags, labelled("Tags that every picture must have", max_length=20), InForm(under=WHICH)
    ] = {}
    fake_tags: Annotated[
        Tags, labelled("Tags that the fakes must have", max_length=20), InForm(under=WHICH)
    ] = {}
    real_tags: Annotated[
        Tags, labelled("Tags that the real ones must have", max_length=20), InForm(under=WHICH)
    ] = {}
    fake_share: Annotated[
        float,
        labelled("Share of fakes", "From 0 to 1: 0.5 is half.", ge=0, le=1),
        InForm(only=("single",), under=WHICH),
    ] = 0.5
    held_out_share: Annotated[
        float,
        labelled(
            "Share of the fakes that come from the held-out source",
            "From 0 to 1. Other blocks never show that source.",
            ge=0,
            le=1,
        ),
        InForm(under=WHICH),
    ] = 0
    control_share: Annotated[
        float,
        labelled("Share of control pairs", "They have no fake. In 2019: 0.07.", ge=0, le=0.5),
        InForm(only=("pair",), under=WHICH),
    ] = 0
    matched: Annotated[
        bool,
        labelled("Both pictures of a pair show the same scene"),
        InForm(only=("pair",), under=WHICH),
    ] = False
    repeats: Annotated[
        Literal["never", "unaltered", "any"],
        labelled("Pictures that may be shown again"),
        InForm(
            {
                "never": "None: Nobody sees a picture twice.",
                "unaltered": "Real ones: Once all have been seen.",
                "any": "Any: As in the 2019 study.",
            },
            under=RARELY,
        ),
    ] = "never"
    attention_every: Annotated[
        int | None,
        labelled("Attention check after every", "Trials.", ge=2, le=100),
        InForm(empty="No checks", under=RARELY),
        BlankIsNone,
    ] = None

    # Each of these names a module in `app.experiment.options`, and one in static/game/options.
    exposure_ms: Annotated[
        int | None,
        labelled("Show the pictures for", "Milliseconds.", ge=50, le=60_000),
        InForm(empty="No limit"),
        BlankIsNone,
    ] = None
    advice: Annotated[bool, labelled("Show a detector's advice, and ask again")] = False
    locate: Annotated[bool, labelled("Ask where the edit is")] = False
    confidence: Annotated[
        int | None,
        labelled("Points on a confidence scale", "From 2 to 9.", ge=2, le=9),
        InForm(empty="No scale"),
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

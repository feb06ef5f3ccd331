"""A protocol: all that a participant goes through, as data. It is frozen once a study has any."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from app.studies import words
from app.studies.blocks import Block, Page, Questions, Trials
from app.studies.fields import (
    RARELY,
    BlankIsNone,
    InForm,
    Line,
    Markdown,
    Mistake,
    Name,
    OneOrMany,
    Part,
    did_you_mean,
    labelled,
    or_else,
    refuse_twins,
)

CONSENT = """\
You will look at pictures, and judge whether AI made or changed them.

We record your answers, when you give them and how long they take, and the kind and size of your \
screen. If your link carries an ID, such as Prolific's, we keep it, with the link's other details, \
so that you can come back and be paid. A cookie remembers your place. We do not ask for your name. \
We keep your IP address only in a coded form, to notice people who take part twice.

Your answers may be published, without your ID, your address or the time of day.

Taking part is voluntary, and for adults. You can stop at any time and delete your answers. A \
study then keeps only the day and group of someone who withdrew, and a coded mark so that you are \
not enrolled again."""
DEBRIEF = "Thank you. This study asks how well people can tell real pictures from fake ones."
RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}

Flag = Literal["too_fast", "same_side", "failed_attention", "shared_address", "after_results"]
FLAGS: dict[str | None, str] = {
    "too_fast": "Answers that came too fast for a look",
    "same_side": "People who kept choosing the same side",
    "failed_attention": "People who failed an attention check",
    "shared_address": "People who share an IP address",
    "after_results": "Answers given after seeing one's score",
}


class Arm(Part):
    name: Annotated[Name, labelled("Name", "Participants do not see it.")]
    blocks: Annotated[list[Name], OneOrMany, labelled("Blocks, in order", min_length=1)]


class Protocol(Part):
    """Arms name their blocks, so a test that several arms share is written once."""

    format: Annotated[int, Field(ge=1, le=1)] = 1
    language: Annotated[
        str,
        labelled("Language", "A code such as en, de or ar.", pattern=r"^[a-z]{2,3}(-\w{2,8})*$"),
        or_else("give a language's code in small letters, such as en, de or pt-BR"),
    ] = "en"
    consent: Annotated[
        Markdown, labelled("Consent text", "Use your ethics board's text.", min_length=1)
    ] = CONSENT
    debrief: Annotated[Markdown, labelled("Debrief text", "It is shown at the end.")] = DEBRIEF
    show_score: Annotated[bool, labelled("Show participants their score at the end")] = True
    picture_side: Annotated[
        int,
        labelled("Picture width", "Pixels. No more than your photos have.", ge=480, le=1600),
        InForm(under=RARELY),
    ] = 640
    held_out_source: Annotated[
        Line | None,
        BlankIsNone,
        labelled(
            "Held-out source",
            "Its fakes appear only in blocks that ask for a share of them. If one does and this is "
            "empty, the second largest source is taken when the study opens.",
        ),
        InForm(under=RARELY),
    ] = None
    exclude: Annotated[
        list[Flag],
        OneOrMany,
        labelled("Leave out of the analysis", "The exports keep everything, with its flags."),
        InForm(choices=FLAGS),
    ] = ["failed_attention"]
    arms: Annotated[list[Arm], labelled("Arms", min_length=1, max_length=20)]
    blocks: Annotated[list[Block], labelled("Blocks", min_length=1, max_length=60)]
    words: Annotated[dict[str, Line], labelled("Replaced words")] = {}

    @field_validator("words")
    @classmethod
    def _words_exist(cls, replaced: dict[str, str]) -> dict[str, str]:
        for name, text in replaced.items():
            words.check_replacement(name, text)
        return replaced

    @model_validator(mode="after")
    def _arms_can_be_played(self) -> Self:
        refuse_twins("arms", (arm.name for arm in self.arms))
        refuse_twins("blocks", (block.name for block in self.blocks))
        names = {block.name for block in self.blocks}
        for number, arm in enumerate(self.arms):
            if unknown := min(set(arm.blocks) - names, default=""):
                problem = f"there is no block “{unknown}”.{did_you_mean(unknown, names)}"
                raise Mistake(problem, "arms", number, "blocks")
            refuse_twins(f"blocks of the arm “{arm.name}”", arm.blocks)
            blocks = self.blocks_of(arm.name)
            for before, block in zip([None, *blocks], blocks, strict=False):
                if (
                    isinstance(block, Questions)
                    and block.may_repeat
                    and not isinstance(before, Page)
                ):
                    raise ValueError(
                        f"in the arm “{arm.name}”, a wrong answer in “{block.name}” repeats the "
                        "page before it, but no page comes just before it"
                    )
        return self

    @property
    def arm_names(self) -> list[str]:
        return [arm.name for arm in self.arms]

    def blocks_of(self, arm: str) -> list[Block]:
        by_name = {block.name: block for block in self.blocks}
        return [by_name[name] for name in self.arms[self.arm_names.index(arm)].blocks]

    def trials_of(self, arm: str) -> list[Trials]:
        return [block for block in self.blocks_of(arm) if isinstance(block, Trials)]

    def trials_at(self, arm: str, step: int) -> Trials:
        block = self.blocks_of(arm)[step]
        assert isinstance(block, Trials)
        return block

    def planned_trials(self, arm: str) -> int | None:
        """Without attention checks. None if any part is open-ended."""
        counts = [block.count or 0 for block in self.trials_of(arm)]
        return sum(counts) if all(counts) else None

    @property
    def trial_blocks(self) -> list[Trials]:
        used = {name for arm in self.arms for name in arm.blocks}
        return [one for one in self.blocks if isinstance(one, Trials) and one.name in used]

    @property
    def texts(self) -> list[str]:
        own = (block.text for block in self.blocks if not isinstance(block, Trials))
        return [self.consent, self.debrief, *own]

    @property
    def direction(self) -> str:
        return "rtl" if self.language.partition("-")[0] in RIGHT_TO_LEFT else "ltr"

    def without_codes(self) -> "Protocol":
        """Fit to publish. Codes change nothing that a participant does, so they never freeze."""
        blocks = [
            one.model_copy(update={"completion_code": None}) if isinstance(one, Questions) else one
            for one in self.blocks
        ]
        return self.model_copy(update={"blocks": blocks})

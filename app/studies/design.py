"""What a researcher decides about a study. The defaults are the paper's procedure."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from app.tables.studies import Arm

CONSENT = """\
You will see pairs of photos and guess which one had something removed by AI.

We record your answers, how long they take, and the kind and size of your screen. We do not ask \
for your name or keep your IP address. The answers may be published as anonymous data.

Taking part is voluntary, and for adults. You can stop at any time and delete your answers."""
DEBRIEF = """\
Thank you. This study asks whether people get better at spotting edited photos with practice. \
In MIT's Deep Angel experiment they did: from 78% right on the first pair to 88% on the tenth."""

TRIALS_WHEN_COMPARING_ARMS = 20
# These may still change once a study has data: none of them alters what a participant does.
ALWAYS_EDITABLE = {"title", "on_home_page", "completion_code", "return_url"}

_BlankIsNone = BeforeValidator(lambda value: value or None)
Prose = Annotated[
    str,
    Field(min_length=1, max_length=20_000, pattern=r"^[^\x00]*$"),
    BeforeValidator(lambda text: str(text).replace("\r\n", "\n")),
]


class Design(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    title: str = Field(min_length=1, max_length=120, pattern=r"^[^\x00]*$")
    on_home_page: bool = False
    completion_code: Annotated[str | None, Field(pattern=r"^[\w-]{1,40}$"), _BlankIsNone] = None
    return_url: Annotated[str | None, Field(pattern=r"^https?://[!-~]{1,900}$"), _BlankIsNone] = (
        None
    )

    consent: Prose = CONSENT
    debrief: Prose = DEBRIEF
    length: Literal["automatic", "open"] = Field(default="automatic", exclude=True)
    trials: Annotated[int | None, Field(ge=1, le=1000), _BlankIsNone] = None
    with_replacement: bool = True
    control_share: float = Field(default=0, ge=0, le=0.5)
    attention_every: Annotated[int | None, Field(ge=2, le=100), _BlankIsNone] = None
    arms: list[Arm] = Field(default=["reveal"], min_length=1)
    picture_side: int = Field(default=640, ge=480, le=1600)

    @model_validator(mode="after")
    def _settle_length(self) -> Self:
        """Feedback changes who keeps playing, so arms are comparable only at a fixed length."""
        self.arms = sorted(set(self.arms))
        if self.length == "open" and self.trials:
            raise ValueError("an open-ended study takes no number of trials")
        if self.length == "automatic" and self.trials is None and len(self.arms) > 1:
            self.trials = TRIALS_WHEN_COMPARING_ARMS
        return self

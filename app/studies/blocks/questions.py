from typing import Annotated, Literal, Self

from pydantic import model_validator

from app.studies.fields import (
    RARELY,
    BlankIsNone,
    Code,
    InForm,
    Line,
    Markdown,
    Name,
    OneOrMany,
    Part,
    labelled,
    refuse_twins,
)

MOST_SCALE_POINTS = 11
Bound = Annotated[float | None, BlankIsNone]
Label = Annotated[Line | None, BlankIsNone]
CHECKING = "Make it a check, with right answers"
KINDS: dict[str | None, str] = {
    "choice": "A choice: One of your options.",
    "scale": "A scale: Numbered points.",
    "number": "A number: Such as an age.",
    "text": "Text: Their own words.",
}
CONSEQUENCES: dict[str | None, str] = {
    "flag": "Go on: It counts as a failed attention check.",
    "repeat": "Repeat the page before: They read it again, and answer again.",
    "end": "End the study: They are screened out.",
}
IN_WORDS, IN_NUMBERS = ("choice", "text"), ("scale", "number")


class Question(Part):
    name: Annotated[Name, labelled("Name", "Its column in the export.")]
    type: Annotated[
        Literal["choice", "scale", "number", "text"], labelled("Kind of answer"), InForm(KINDS)
    ]
    text: Annotated[Line, labelled("Question")]
    required: Annotated[bool, labelled("An answer is required")] = True
    options: Annotated[
        list[Line],
        OneOrMany,
        labelled("Options", "One on each line.", max_length=250),
        InForm(only=("choice",)),
    ] = []
    low: Annotated[
        Bound,
        labelled("Lowest answer", "A scale starts at 1 unless you say."),
        InForm(only=IN_NUMBERS),
    ] = None
    high: Annotated[
        Bound,
        labelled("Highest answer", "A scale ends at 5 unless you say."),
        InForm(only=IN_NUMBERS),
    ] = None
    low_label: Annotated[
        Label, labelled("Label of the scale's low end"), InForm(only=("scale",))
    ] = None
    high_label: Annotated[
        Label, labelled("Label of the scale's high end"), InForm(only=("scale",))
    ] = None
    accept: Annotated[
        list[Line],
        OneOrMany,
        labelled("Right answers", "One on each line. Empty if any will do.", max_length=250),
        InForm(only=IN_WORDS, under=CHECKING),
    ] = []
    accept_from: Annotated[
        Bound, labelled("Lowest right answer"), InForm(only=IN_NUMBERS, under=CHECKING)
    ] = None
    accept_to: Annotated[
        Bound, labelled("Highest right answer"), InForm(only=IN_NUMBERS, under=CHECKING)
    ] = None
    if_wrong: Annotated[
        Literal["flag", "repeat", "end"],
        labelled("After a wrong answer"),
        InForm(CONSEQUENCES, under=CHECKING),
    ] = "flag"

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        in_words = self.type in IN_WORDS
        has_range = (self.accept_from, self.accept_to) != (None, None)
        if self.type == "choice":
            refuse_twins("options", self.options)
            if len(self.options) < 2:
                raise ValueError("a choice needs at least two options")
            options = {option.casefold() for option in self.options}
            if strange := [answer for answer in self.accept if answer.casefold() not in options]:
                raise ValueError(f"the right answer “{strange[0]}” is not among the options")
        elif self.options:
            raise ValueError("only a choice has options")
        if self.type == "scale":
            self.low = 1 if self.low is None else self.low
            self.high = 5 if self.high is None else self.high
            if self.low % 1 or self.high % 1 or not 0 < self.high - self.low < MOST_SCALE_POINTS:
                raise ValueError(f"a scale has from 2 to {MOST_SCALE_POINTS} whole-numbered points")
        for low, high in ((self.low, self.high), (self.accept_from, self.accept_to)):
            if low is not None and high is not None and low > high:
                raise ValueError(f"no answer lies from {low:g} up to {high:g}")
        if has_range if in_words else self.accept:
            raise ValueError(
                "a choice or text lists its right answers under “accept”, and a scale or number "
                "gives “accept_from” and “accept_to”"
            )
        if self.if_wrong != "flag" and not self.has_right_answers:
            raise ValueError("say which answers are right, as a wrong one has a consequence")
        return self

    @property
    def has_right_answers(self) -> bool:
        return bool(self.accept) or (self.accept_from, self.accept_to) != (None, None)

    @property
    def points(self) -> range:
        return range(int(self.low or 0), int(self.high or 0) + 1)

    def accepts(self, answer: str | float | None) -> bool:
        if answer is None:  # or a check could be passed by skipping it
            return not self.has_right_answers
        if isinstance(answer, str):
            return not self.accept or answer.casefold() in map(str.casefold, self.accept)
        too_low = self.accept_from is not None and answer < self.accept_from
        return not (too_low or (self.accept_to is not None and answer > self.accept_to))


class Questions(Part):
    """A form: about the person, or to check that they understood or may take part."""

    name: Annotated[Name, labelled("Name", "Participants do not see it.")]
    type: Literal["questions"] = "questions"
    text: Annotated[Markdown, labelled("Text above the questions")] = ""
    questions: Annotated[list[Question], labelled("Questions", min_length=1, max_length=50)]
    tries: Annotated[
        int,
        labelled("Tries", "Where a wrong answer repeats the page, the last ends it.", ge=2, le=20),
        InForm(under=RARELY),
    ] = 2
    completion_code: Annotated[
        Code, labelled("Code for those whom these questions turn away"), InForm(under=RARELY)
    ] = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        refuse_twins("questions", (question.name for question in self.questions))
        if any(question.name in ("tries", "seconds") for question in self.questions):
            raise ValueError(
                "“tries” and “seconds” are the export's own columns; choose another name"
            )
        return self

    @property
    def may_turn_away(self) -> bool:
        return any(question.if_wrong != "flag" for question in self.questions)

    @property
    def may_repeat(self) -> bool:
        return any(question.if_wrong == "repeat" for question in self.questions)

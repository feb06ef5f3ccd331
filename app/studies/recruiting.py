"""How a study finds its participants and sends them back. This may change at any time."""

from typing import Annotated

from pydantic import ConfigDict, Field

from app.studies.fields import RARELY, BlankIsNone, Code, InForm, Part, labelled, or_else


class Recruiting(Part):
    model_config = ConfigDict(from_attributes=True)

    title: Annotated[
        str,
        labelled("Title", "Participants do not see it, but a new study's address is made from it."),
        Field(min_length=1, max_length=120, pattern=r"^[^\x00-\x1f]*$"),
    ]
    on_home_page: Annotated[bool, labelled("Send the site's visitors to this study")] = False
    completion_code: Annotated[
        Code, labelled("Completion code", "Only those who complete the study see it.")
    ] = None
    return_url: Annotated[
        str | None,
        labelled(
            "Return address",
            "They get a button to it at the end. {id} becomes the ID in their link.",
        ),
        Field(pattern=r"^https?://[!-~]{1,900}$"),
        or_else("give a whole address with no spaces, starting with https://"),
        BlankIsNone,
    ] = None
    wanted_completions: Annotated[
        int | None,
        labelled("Stop at this many completions", ge=1, le=10**8),
        InForm(empty="No limit"),
        BlankIsNone,
    ] = None
    dropout_minutes: Annotated[
        int,
        labelled(
            "Give a place to someone else after", "Minutes without an answer.", ge=1, le=10**5
        ),
        InForm(under=RARELY),
    ] = 30

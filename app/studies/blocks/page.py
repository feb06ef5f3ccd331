from typing import Annotated, Literal

from app.studies.fields import Markdown, Name, Part, labelled


class Page(Part):
    """Something to read: instructions, or a tutorial."""

    name: Annotated[Name, labelled("Name", "Participants do not see it.")]
    type: Literal["page"] = "page"
    text: Annotated[Markdown, labelled("Text", min_length=1)]
    least_seconds: Annotated[
        int, labelled("Least reading time", "Seconds before they can go on.", ge=0, le=600)
    ] = 0

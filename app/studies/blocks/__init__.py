"""The kinds of block from which an arm is made. `app.experiment` plays them."""

from typing import Annotated

from pydantic import Field

from app.studies.blocks.page import Page
from app.studies.blocks.questions import Questions
from app.studies.blocks.trials import Trials

__all__ = ["Block", "Page", "Questions", "Trials"]

Block = Annotated[Page | Questions | Trials, Field(discriminator="type")]

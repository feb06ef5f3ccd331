"""What a build's item carries from step to step."""

from pydantic import AliasChoices, BaseModel, Field


class Facts(BaseModel, frozen=True):
    """Columns of the stimulus that are known in advance."""

    credit: str | None = None
    licence: str | None = None
    inpainter: str | None = None
    object_class: str | None = None
    objects_removed: int | None = None
    rating: int | None = None
    tags: dict[str, str] = {}


class Original(BaseModel, frozen=True):
    """The file that a stimulus was rendered from."""

    width: int
    height: int
    format: str
    # The worst JPEG compression that it shows signs of, whatever its format is now.
    jpeg_quality: int | None


class Plan(BaseModel, frozen=True, serialize_by_alias=True):
    """What would be erased from a photo, should the split choose it."""

    # Indexes into the item's outlines.
    picked: list[int]
    object_class: str | None = Field(
        validation_alias=AliasChoices("class", "object_class"), serialization_alias="class"
    )
    # The classes in the photo as it is, and those that the erasure would leave.
    classes: list[str]
    after: list[str]
    segmenter: str

"""Whether a picture may be published as participants saw it, which is cropped."""

import re

from app.tables.stimuli import Stimulus

# Each matches a whole licence once it is reduced to its words, so that “not CC0” is not CC0.
_FREE = (
    r"(cc )?(cc0|zero)( public domain( dedication)?)?|pdm?|public ?domain( mark| zero| dedication)?"
    r"|no known copyright restrictions|(united states|u ?s) government work"
)
_WITH_CREDIT = r"(cc )?(by|attribution)( nc| non ?commercial)?( sa| share ?alike)?"
_NO_DERIVATIVES = r"\b(nd|no ?deriv\w*)\b"
_FILLING = r"\b(https?|www|org|licen[cs]es?|international|generic|unported|universal|v?\d+)\b"


def _words(licence: str) -> str:
    spaced = re.sub(r"[\W_]+", " ", re.sub(r"creative ?commons|\bcc(?=by)", "cc ", licence.lower()))
    spaced = re.sub(r"\bcc 0\b", "cc0", spaced)
    return " ".join(re.sub(_FILLING, "", spaced).split()).replace("cc publicdomain", "publicdomain")


def why_left_out(picture: Stimulus, *, own_pictures: bool) -> str | None:
    """With `own_pictures`, the researcher vouches for those that state no licence."""
    if picture.share_id:
        return "A visitor offered it for the game and the gallery only, and may still withdraw it."
    if not (picture.licence or "").strip():
        return None if own_pictures else "It states no licence."
    # A name is often followed by its short form, in brackets.
    words = _words(re.sub(r"(?<=\w) \(CC[-\w. ]*\)$", "", picture.licence or ""))
    if re.search(_NO_DERIVATIVES, words):
        return "Its licence forbids changed copies, and it was shown cropped."
    if re.fullmatch(_WITH_CREDIT, words):
        return None if picture.credit else "Its licence asks for a credit, and it has none."
    return None if re.fullmatch(_FREE, words) else "Its licence is not known to allow publishing."

"""What a recruiting link carries, and where a recruited participant goes afterwards."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from app.ground.errors import UserError
from app.studies.words import Words
from app.tables.experiment import Participant
from app.tables.studies import Study

PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
MOST_PARAMETERS, LONGEST_VALUE = 30, 200
# In lower case and without punctuation. Where a link has several, the first of these is the ID.
ID_NAMES = (
    *("prolificpid", "prolificid", "workerid", "participantid", "id", "pid", "participant"),
    *("subjectid", "surveycode", "sonaid", "respondentid"),
)
_TEMPLATE_SYNTAX = re.compile(
    r"[{}<>\x00-\x1f\x7f-\x9f\u2028\u2029\ufffd…]|^\[.*\]$|^\(.*\)$|^([%#@*~|]|__).*\1$|^[%$]|^\W+$|^x{3,}$",
    re.I,
)
_NO_VALUE = {"undefined", "null", "none", "nil", "nan", "na", "assignmentidnotavailable"}


class TurnedAway(UserError):
    """Said in the study's own words, of which `word` names one."""

    def __init__(self, word: str, status: int = 403, **values: object) -> None:
        super().__init__(Words({})(word, **values))
        self.word, self.status, self.values = word, status, values


@dataclass(frozen=True)
class Entry:
    external_id: str | None = None
    from_prolific: bool = False
    prolific_study: str = ""
    prolific_session: str | None = None
    others: dict[str, str] = field(default_factory=dict)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _is_unfilled(text: str) -> bool:
    stands_for_itself = re.sub(r"^(your|insert|enter)|here$", "", _bare(text)) in ID_NAMES
    too_long = len(text) > LONGEST_VALUE
    return (
        too_long
        or stands_for_itself
        or _bare(text) in _NO_VALUE
        or bool(_TEMPLATE_SYNTAX.search(text))
    )


def entry_from(parameters: Mapping[str, str]) -> Entry:
    """An ID that was never filled in is refused: it would make all who bring it one participant."""
    # A link that was copied out of HTML has `&amp;` between its parameters.
    left = {name.removeprefix("amp;"): value.strip() for name, value in parameters.items()}
    spelling = {_bare(name): name for name in left}

    def take(name: str) -> str:
        return left.pop(spelling.get(name, ""), "").replace("\0", "\ufffd")

    offered = [name for name in ID_NAMES if name in spelling]
    name = next((one for one in offered if left[spelling[one]]), "")
    external_id = take(name) if name else None
    if offered and (external_id is None or _is_unfilled(external_id)):
        raise TurnedAway("unfilled_id", 422, text=(external_id or "")[:60])
    from_prolific = name.startswith("prolific")
    study, session = (
        take(one)[:LONGEST_VALUE] if from_prolific else "" for one in ("studyid", "sessionid")
    )
    others = {
        key.replace("\0", "")[:60]: value.replace("\0", "")[:LONGEST_VALUE]
        for key, value in list(left.items())[:MOST_PARAMETERS]
    }
    return Entry(external_id, from_prolific, study, session or None, others)


def return_address(study: Study, participant: Participant, code: str | None) -> str | None:
    """A return address may grant credit, so only those who completed the study get it."""
    if code and participant.prolific_study is not None:
        return PROLIFIC_COMPLETION + quote(code)
    if study.return_url and participant.outcome == "completed":
        return study.return_url.replace("{id}", quote(participant.external_id or "", safe=""))
    return None

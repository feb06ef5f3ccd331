"""Which column of a file means what: in our export, in jsPsych's, in oTree's and in any other."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from app.analytics import frames
from app.analytics.codebook import TAG_PREFIX
from app.ground.errors import UserError
from app.ground.spreadsheets import column_name

# Names that mark our export. A few are enough, since versions differ and people delete columns.
OUR_COLUMNS = {
    *("study", "kind", "target_side", "participant_trials", "planned_trials", "target_repeated"),
    *("elapsed_seconds", "object_class", "objects_removed", "mask_share", "delentropy"),
    *("answered_on", "block_position", "confidence_levels", "click_chance", "failed_attention"),
}
ENOUGH_OF_OURS = 3
YES_OR_NO = ("is_fake", "said_fake")
# Only what these tools themselves define. All else is named by each experiment's author.
JSPSYCH = {"position": "trial_index", "picture": "stimulus", "response_ms": "rt"}
OTREE = {"participant": "participant.code", "position": "subsession.round_number"}
OTREE_ROUND = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\.\w+)")


def is_ours(columns: Collection[str]) -> bool:
    return len(OUR_COLUMNS.intersection(columns)) >= ENOUGH_OF_OURS


def checked(named: Mapping[str, str]) -> dict[str, str]:
    """The user's meanings, each with its column, spelled as headers are read."""
    names = {column_name(meaning): column_name(column) for meaning, column in named.items()}
    for meaning in names:
        if not frames.is_read(meaning):
            raise UserError(
                f"A column cannot mean “{meaning}”. Put the meaning first, as in "
                f"participant=subject_id. The meanings are {', '.join(frames.COLUMNS)} and "
                "tag_NAME."
            )
    return names


def meanings(columns: Collection[str], named: Mapping[str, str]) -> dict[str, str]:
    """Each meaning with the column that has it, as `rounds` names the columns."""
    if is_ours(columns):
        found = {name: name for name in columns if frames.is_read(name)}
    else:
        # To pass over `arm` would pool the arms, which is worse than to misread it.
        usual = {name: name for name in (*frames.REQUIRED, *YES_OR_NO, "arm")}
        if "participant.code" in columns:
            usual = {name: f"player.{name}" for name in usual} | OTREE
        elif "trial_type" in columns and "trial_index" in columns:
            usual |= JSPSYCH | ({"picture": "picture"} if "picture" in columns else {})
        found = {meaning: column for meaning, column in usual.items() if column in columns}
    taken = {column for m, column in named.items() if not m.startswith(TAG_PREFIX)}
    return {m: column for m, column in found.items() if column not in taken} | dict(named)


def lacking(columns: Collection[str], named: Mapping[str, str]) -> list[str]:
    """The meanings without which there is no analysis, and that no column has."""
    found = {m for m, column in meanings(columns, named).items() if column in columns}
    if found.issuperset(YES_OR_NO):
        found.add("correct")
    return [meaning for meaning in frames.REQUIRED if meaning not in found]


def rounds(columns: Collection[str], named: Mapping[str, str]) -> list[dict[str, str]]:
    """For each answer that a row holds, its columns' names and their headings in the file.

    There is one, but in oTree's wide export, where APP.ROUND.player.FIELD is player.FIELD.
    """
    common, by_app = {}, defaultdict[str, dict[int, dict[str, str]]](dict)
    for column in columns:
        if match := OTREE_ROUND.fullmatch(column):
            app, number, field = match.groups()
            names = by_app[app].setdefault(int(number), {})
            names[field] = names[f"{app}.{field}"] = column
        if not match or column in named.values():
            common[column] = column
    apps = {app: [common | names for names in found.values()] for app, found in by_app.items()}
    chosen = [app for app, found in apps.items() if all(c in found[0] for c in named.values())]
    fitting = [app for app in chosen if not lacking(apps[app][0], named)]
    if len(fitting) > 1:
        picture = meanings(apps[fitting[0]][0], named)["picture"]
        raise UserError(
            f"The apps {' and '.join(fitting)} all have answers. Choose one, as in "
            f"--column picture={fitting[-1]}.{picture}."
        )
    return apps[fitting[0]] if fitting else max(apps.values(), key=len, default=[common])

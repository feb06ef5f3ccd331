"""The checks on a study's pools, in plain words."""

from app.tables.stimuli import Build
from app.tables.studies import Study

WORTH_A_WARNING = 0.15


def imbalances(build: Build) -> list[str]:
    return [
        f"Could not balance “{name}”: it shows in {erased:.0%} of the erasures and {real:.0%} of "
        "the unaltered photos, and participants may learn that. Add more varied photos."
        for name, (erased, real) in (build.balance or {}).items()
        if abs(erased - real) > WORTH_A_WARNING
    ]


def pools_differ(study: Study) -> bool:
    check = study.pool_check
    return bool(check and check.auc and check.auc > check.chance_limit)


def pool_check_reading(study: Study) -> str:
    check = study.pool_check
    if check is None:
        return "The pools have not been checked yet."
    if check.auc is None:
        return f"The pool check needs {check.FEWEST} pictures in each pool."
    figures = (
        f"AUC {check.auc:.2f}; pools that are alike stay under {check.chance_limit:.2f} at "
        "this size"
    )
    if pools_differ(study):
        reading = (
            f"The pools differ in content: a simple probe tells the erasures' originals from the "
            f"unaltered photos ({figures}). Participants can learn that instead. Build both pools "
            "from one source."
        )
    else:
        reading = (
            "A simple probe cannot tell the erasures' originals from the unaltered photos "
            f"({figures})."
        )
    erased, real = check.enlarged
    if abs(erased - real) > WORTH_A_WARNING:
        reading += (
            f" {erased:.0%} of the erasures and {real:.0%} of the unaltered photos had to be "
            "enlarged, so blur is a cue."
        )
    return reading

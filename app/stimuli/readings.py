"""The checks on a study's pools, in plain words."""

from app.tables.pool_check import PoolCheck
from app.tables.stimuli import Build
from app.tables.studies import Study

WORTH_A_WARNING = 0.15
POOL_NOUNS = {
    "erased": "erasures",
    "generated": "generated pictures",
    "real": "real pictures",
    "control": "controls",
}


def imbalances(build: Build) -> list[str]:
    return [
        f"Could not balance “{name}”: it shows in {erased:.0%} of the erasures and {real:.0%} of "
        "the unaltered photos, and participants may learn that. Add more varied photos."
        for name, (erased, real) in (build.balance or {}).items()
        if abs(erased - real) > WORTH_A_WARNING
    ]


def pools_differ(study: Study) -> bool:
    return bool(study.pool_check and study.pool_check.failed)


def pool_check_reading(study: Study) -> str:
    return " ".join(findings(study))


def findings(study: Study) -> list[str]:
    """What fails the check comes first."""
    check = study.pool_check
    if check is None or not (check.auc is not None or check.cues or check.notes):
        return [
            f"The pools have not been checked. That takes {PoolCheck.FEWEST} real pictures and as "
            "many fakes of one kind."
        ]
    if check.auc is None:
        return [*check.cues, *check.notes]
    probe = (
        f"the erasures' originals from the real pictures ({figures(check.auc, check.chance_limit)})"
    )
    if check.content_differs:
        differs = (
            f"The pools differ in content: a simple probe tells {probe}. Participants can learn "
            "that instead. Build both pools from one source."
        )
        return [differs, *check.cues, *check.notes]
    return [*check.cues, f"A simple probe cannot tell {probe}.", *check.notes]


def figures(auc: float, chance_limit: float) -> str:
    return f"AUC {auc:.2f}; pools that are alike stay under {chance_limit:.2f} at this size"

"""Whether a study's pools can serve its design."""

from sqlalchemy.orm import Session

from app.stimuli import service as stimuli
from app.tables.studies import Study

# In the paper, three in four participants stopped by their eighteenth pair.
TYPICAL_OPEN_LENGTH = 18
TOLERABLE_REPEATS = 0.05


def what_stops_play(db: Session, study: Study) -> str | None:
    sizes = stimuli.pool_sizes(db, study)
    needed = 1 if study.with_replacement else study.trials or 1
    needs_two_real = study.attention_every or (study.control_share and not sizes["control"])
    for kind, noun, least in (
        ("erased", "erasures", needed),
        ("real", "unaltered photos", max(needed, 2 if needs_two_real else 1)),
    ):
        if sizes[kind] < least:
            return (
                f"This design needs more {noun}: at least {least}, and the pool has {sizes[kind]}."
            )
    return None


def repeat_warning(db: Session, study: Study) -> str | None:
    size, length = stimuli.pool_sizes(db, study)["erased"], study.trials or TYPICAL_OPEN_LENGTH
    if not size or not study.with_replacement:
        return None
    repeats = 1 - size * (1 - (1 - 1 / size) ** length) / length
    if repeats <= TOLERABLE_REPEATS:
        return None
    return (
        f"The pool is small. Over {length} trials about {repeats:.0%} will show an erasure again, "
        f"and those measure memory. Aim for {round((length - 1) / 2 / TOLERABLE_REPEATS)} "
        "erasures, or draw without replacement."
    )

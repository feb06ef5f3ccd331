"""What the site knows of a study, and its trials cannot tell."""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version

from sqlalchemy.orm import Session

from app.analytics.filters import Filters
from app.analytics.publishing import protocol_text
from app.analytics.stats.flow import ArmFlow, StudyFacts
from app.experiment.monitoring import UNFINISHED, outcomes_by_arm
from app.stimuli import readings
from app.studies.service import protocol_of
from app.studies.summary import arms_in_words
from app.tables.studies import Study


def facts_of(
    db: Session, study: Study, filters: Filters, simulated: Sequence[int] = ()
) -> StudyFacts:
    checksum = hashlib.sha256(protocol_text(study).encode()).hexdigest()
    return StudyFacts(
        flow=_flow(db, study, filters, simulated),
        design=[
            *design(study),
            f"The protocol's file, as it is in a deposit, has the SHA-256 checksum {checksum}.",
        ],
        version=version("deepangel"),
        failed_pool_check=(
            readings.pool_check_reading(study) if readings.pools_differ(study) else None
        ),
    )


def design(study: Study) -> list[str]:
    protocol = protocol_of(study)
    arms, held_out = arms_in_words(protocol), protocol.held_out_source
    return [
        (f"In the arm “{arm}”, participants" if len(arms) > 1 else "Participants")
        + f" are given {'; then '.join(f'{what} (“{name}”)' for name, what in blocks.items())}."
        for arm, blocks in arms.items()
    ] + [f"The held-out source is “{held_out}”."] * bool(held_out)


def _flow(
    db: Session, study: Study, filters: Filters, simulated: Sequence[int]
) -> dict[str, ArmFlow]:
    """A device and a day belong to answers, so those who consented cannot be counted by them."""
    if filters.device or filters.since or filters.until:
        return {}
    return {
        arm: ArmFlow(
            consented=ends.total(),
            screened_out=ends["screened out"],
            withdrew=ends["withdrew"],
            did_not_finish=ends[UNFINISHED],
            completed=ends["completed"],
        )
        for arm, ends in outcomes_by_arm(db, study, simulated).items()
        if filters.arm in (None, arm)
    }

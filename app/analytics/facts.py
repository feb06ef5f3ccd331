"""What the site knows of a study, and its trials cannot tell."""

from importlib.metadata import version

from sqlalchemy.orm import Session

from app.analytics.stats.flow import ArmFlow, StudyFacts
from app.experiment.monitoring import UNFINISHED, outcomes_by_arm
from app.stimuli.readings import pool_check_reading, pools_differ
from app.studies.service import protocol_of
from app.studies.summary import arms_in_words
from app.tables.studies import Study


def facts_of(db: Session, study: Study) -> StudyFacts:
    flow = {
        arm: ArmFlow(n.total(), n["screened out"], n["withdrew"], n[UNFINISHED], n["completed"])
        for arm, n in outcomes_by_arm(db, study).items()
    }
    design = [
        f"The arm “{arm}” has, in order: {'; '.join(blocks.values())}."
        for arm, blocks in arms_in_words(protocol_of(study)).items()
    ]
    failed = pool_check_reading(study) if pools_differ(study) else None
    return StudyFacts(flow, design, version("deepangel"), failed)

"""The rehearsal that the button starts. Its handler is in `tasks.py`."""

from sqlalchemy import Select

from app.jobs.kinds import ForStudy
from app.tables.jobs import KeptResult

FILES = ("trials.csv", "participants.csv", "report.html")
USUAL_PARTICIPANTS = 24


class Rehearse(ForStudy):
    name, title = "rehearse", "Rehearsing a study"
    lane, at_once = "site", 1

    def subject(self, job_id: int) -> Select[str]:
        return super().subject(job_id).join(KeptResult).filter_by(job_id=job_id)

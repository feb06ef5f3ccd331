"""The detectors' job."""

from sqlalchemy import Select, select

from app.jobs.kinds import Kind
from app.tables.forensics import Scan


class ScorePictures(Kind):
    name, title = "scan", "Scoring pictures with the detectors"
    scan_id: int

    def subject(self, job_id: int) -> Select[str]:
        return select(Scan.title).filter_by(job_id=job_id)

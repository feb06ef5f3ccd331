"""The lab's jobs."""

from sqlalchemy import Select, select

from app.jobs.kinds import Kind
from app.tables.lab import LabPicture, LabRun


class Investigate(Kind):
    name, title = "lab", "Comparing two sets of pictures in the lab"
    at_once = 1
    run_id: int

    def subject(self, job_id: int) -> Select[str]:
        return select(LabRun.title).filter_by(job_id=job_id, withdrawn=False)


class Place(Kind):
    name, title = "place", "Placing a picture on the lab's plot"
    picture_id: int

    def subject(self, job_id: int) -> Select[str]:
        return select(LabPicture.name).filter_by(job_id=job_id)

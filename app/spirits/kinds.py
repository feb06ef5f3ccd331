"""The researchers' job. A visitor's spirit is summoned by a job of `app.erase`."""

from sqlalchemy import Select

from app.jobs.kinds import ForStudy
from app.tables.spirits import SpiritMap


class MapSpirits(ForStudy):
    name, title = "map_spirits", "Mapping where spirits appear"

    def subject(self, job_id: int) -> Select[str]:
        return super().subject(job_id).join(SpiritMap).filter_by(job_id=job_id)

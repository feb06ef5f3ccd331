"""Work that the site hands to a child process, as it needs SciPy."""

from app.forensics import service
from app.forensics.stats.fitting import calibrate
from app.ground.database import transaction
from app.ground.errors import Conflict
from app.tables.forensics import OwnCalibration


def calibrate_on(scan_id: int) -> None:
    with transaction() as db:
        scan = service.by_id(db, scan_id, lock=True)
        if scan.purpose != "labelled" or not scan.finished_at:
            raise Conflict("Only a labelled set that has been scored can calibrate.")
        if scan.id in (one.scan_id for one in service.own_calibrations(db).values()):
            return  # it is in force, and a second would only be one more to undo
        scored = service.scored_set(db, scan)
        fitted = calibrate(scored, service.calibrations(db)[scored.question], scan.title)
        db.add(
            OwnCalibration(scan_id=scan.id, question=scored.question, fitted=fitted.model_dump())
        )

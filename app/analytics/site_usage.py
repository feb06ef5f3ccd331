"""How Erase with AI has been used: the paper's Table 4, and its counts of photos."""

from typing import Any

from sqlalchemy import func, select

from app.ground.database import transaction
from app.ground.objects import CLASSES
from app.tables.erase import Erasure, Upload

SOURCES = {"Uploads": Upload.origin == "upload", "Accounts": Upload.account_hash.is_not(None)}


def measured() -> dict[str, Any]:
    photos = func.count(Erasure.upload_id.distinct())
    by_class = (
        select(Erasure.object_class, photos).join(Upload).where(Erasure.object_class.is_not(None))
    )
    top_ten = (
        by_class.group_by(Erasure.object_class)
        .order_by(photos.desc(), Erasure.object_class)
        .limit(10)
    )
    counts = select(
        *(func.count().filter(test) for test in SOURCES.values()),
        func.count(Upload.account_hash.distinct()),
    )
    with transaction() as db:
        return {
            "site_usage": {
                source: [
                    (name, n, CLASSES.index(name) + 1)
                    for name, n in db.execute(top_ten.where(test))
                ]
                for source, test in SOURCES.items()
            },
            "site_counts": dict(
                zip(
                    ("uploads", "account_photos", "accounts"), db.execute(counts).one(), strict=True
                )
            ),
        }

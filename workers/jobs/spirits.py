"""Summoning a spirit for a visitor, and mapping where spirits appear for a researcher."""

from collections import defaultdict

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from app.erase.kinds import Summon
from app.ground.database import transaction
from app.ground.errors import NotFound, UserError
from app.ground.geometry import Outline
from app.jobs.claims import Claim
from app.jobs.kinds import Step, Steps, handles
from app.media import encoding, store
from app.spirits.kinds import MapSpirits
from app.stimuli.service import least_cropped
from app.tables.erase import Upload
from app.tables.spirits import SpiritMap
from app.tables.stimuli import Stimulus
from workers.arrays import Floats, resized
from workers.catalogue import CONJURER
from workers.choosing import choose
from workers.embed.collection import in_the_background, waited_for
from workers.erase.drawing import instance_of
from workers.jobs.erasing import locked_upload, stored_photo

MAP_SIDE, MOST_ERASURES = 32, 1000


@handles(Summon)
def summon(claim: Claim, job: Summon) -> Steps:
    with transaction() as db:
        upload = db.get_one(Upload, job.upload_id)
        source = upload.steps[-1].png_key if upload.steps else upload.png_key
    loading = in_the_background(lambda: choose(CONJURER))
    yield from (Step("Loading the conjurer") for _ in waited_for(loading))
    claim.report("Summoning", 0.4)
    model = loading.result()
    photo = model.model.summon(stored_photo(source)).photo
    files = encoding.jpeg(photo, 95, ai_edited=True), encoding.preview(photo, ai_edited=True)
    with claim.finishing() as db:
        upload = locked_upload(db, upload.id)
        claim.note(db)  # a photo that was deleted meanwhile must not have files written for it
        upload.spirit_key, upload.spirit_preview_key = (store.put(db, file) for file in files)
        upload.conjurer = model.label


@handles(MapSpirits)
def map_spirits(claim: Claim, job: MapSpirits) -> Steps:
    """Only means over pictures are kept."""
    erasures = select(Stimulus).filter_by(study_id=job.study_id, kind="erased", retired_at=None)
    erasures = erasures.order_by(func.random()).limit(MOST_ERASURES)
    with transaction() as db:
        stimuli = db.scalars(erasures.options(selectinload(Stimulus.renditions))).all()
    by_class: dict[str, list[Floats]] = defaultdict(list)
    for number, stimulus in enumerate(stimuli):
        yield Step("Summoning into each erasure", number / len(stimuli))
        try:
            by_class[stimulus.object_class or "unnamed"].append(_places(stimulus))
        except NotFound:  # withdrawn meanwhile
            continue
    if not by_class:
        raise UserError("This study has no erasures.")
    with claim.finishing() as db:
        db.get_one(SpiritMap, job.study_id).classes = [
            {
                "name": name,
                "pictures": len(maps),
                "places": np.mean(maps, 0, float).round(3).tolist(),
            }
            for name, maps in sorted(by_class.items(), key=lambda item: -len(item[1]))
        ]


def _places(stimulus: Stimulus) -> Floats:
    """Where the object was, and where the model paints, in a frame stretched to a square."""
    rendition = least_cropped(stimulus)
    photo = stored_photo(rendition.picture_key)
    outline = Outline(id=0, name="", score=1, area=0, **(rendition.outline or {"polygons": []}))
    both = instance_of(outline, photo.size).mask, choose(CONJURER).model.summon(photo).presence
    return np.stack([resized(one.astype(np.float32), (MAP_SIDE, MAP_SIDE)) for one in both])

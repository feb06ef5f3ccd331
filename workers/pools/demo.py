"""Builds the demo study with the real eraser, from the few public photos that scikit-
image carries."""

from dataclasses import dataclass

from sqlalchemy import func, select

from app.acts import studies as study_acts
from app.ground.database import transaction
from app.ground.geometry import Stroke
from app.jobs.kinds import Step, Steps
from app.media.bundled import PHOTOS
from app.media.photos import Photo, decode
from app.stimuli import service as stimuli
from app.studies import service as studies
from app.studies.protocol import Protocol
from app.studies.protocol_file import template
from app.studies.recruiting import Recruiting
from app.tables.studies import DEMO_SLUG
from workers.erase.eraser import Eraser
from workers.pools.rendering import add_erasure, add_unaltered

ABOUT = (
    "This is a short demonstration with a handful of public photos, which soon come round again."
)


@dataclass(frozen=True)
class Crop:
    """A crop (left, top, right, bottom) and what to erase: a class, or one stroke of the brush."""

    photo: str
    box: tuple[int, int, int, int]
    object: str | None = None
    path: tuple[tuple[int, int], ...] = ()
    radius: int = 0


# Both pools mix colour with black and white, and scenes with textures, so that neither is a tell.
ERASED = (
    Crop("rocket", (0, 0, 640, 427), "rocket", ((322, 135), (322, 400)), 19),
    Crop("coffee", (0, 0, 600, 400), "spoon"),
    Crop("rocket", (300, 150, 640, 427), "tower", ((447, 150), (447, 400)), 24),
    Crop("rocket", (0, 130, 300, 427), "tower", ((193, 135), (193, 400)), 24),
    Crop("coins", (0, 0, 384, 303), "coin", ((155, 198),), 33),
    Crop("photographer", (300, 60, 512, 272), "building", ((420, 125), (420, 180)), 18),
)
UNALTERED = (
    Crop("astronaut", (0, 0, 512, 384)),
    Crop("astronaut", (280, 0, 512, 300)),
    Crop("cat", (0, 0, 451, 300)),
    Crop("galaxies", (200, 200, 840, 680)),
    Crop("brick", (0, 64, 512, 448)),
    Crop("gravel", (0, 0, 400, 300)),
)


def build_demo(eraser: Eraser) -> Steps:
    erasures = []
    for number, crop in enumerate(ERASED):
        yield Step("Erasing the demo's pictures", number / len(ERASED))
        photo = _cropped(crop)
        strokes = [_stroke(crop)] if crop.path else []
        wanted = None if strokes else crop.object
        erased = eraser.erase(photo, eraser.survey(photo, wanted), wanted, strokes=strokes)
        erasures.append((crop, photo, erased))
    yield Step("Saving the demo", 1)
    with transaction() as db:
        db.execute(select(func.pg_advisory_xact_lock(func.hashtext("demo"))))
        if studies.find(db, DEMO_SLUG):
            return
        recruiting = Recruiting(title="Demo", on_home_page=True)
        study = studies.create(db, recruiting, _protocol(), DEMO_SLUG)
        for crop, photo, erased in erasures:
            if erased.mask.any():
                add_erasure(
                    db,
                    study,
                    photo.pixels,
                    erased.photo.pixels,
                    erased.mask,
                    object_class=crop.object,
                    objects_removed=erased.objects_removed or 1,
                    segmenter=None if crop.path else eraser.segmenter.label,
                    inpainter=eraser.inpainter.label,
                    **_facts(crop),
                )
        for crop in UNALTERED:
            add_unaltered(db, study, "real", _cropped(crop).pixels, **_facts(crop))
        # The home page shows the first erasure before and after, so the game must not ask about it.
        stimuli.retire(db, stimuli.listing(db, study, "erased", page=1)[0])
        study_acts.open_(db, study)


def _protocol() -> Protocol:
    protocol = template("deep-angel")
    protocol.consent = f"{ABOUT}\n\n{protocol.consent}"
    protocol.arms[0].name, protocol.trial_blocks[0].feedback = "rich", "rich"
    return protocol


def _cropped(crop: Crop) -> Photo:
    left, top, right, bottom = crop.box
    return Photo(decode(PHOTOS[crop.photo].path).pixels[top:bottom, left:right].copy())


def _stroke(crop: Crop) -> Stroke:
    left, top, right, bottom = crop.box
    points = [((x - left) / (right - left), (y - top) / (bottom - top)) for x, y in crop.path]
    return Stroke(points=points, radius=crop.radius / max(right - left, bottom - top))


def _facts(crop: Crop) -> dict[str, str]:
    source = PHOTOS[crop.photo]
    return {"name": crop.photo, "credit": source.credit, "licence": source.licence}

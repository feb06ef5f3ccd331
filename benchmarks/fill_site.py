"""Fills a site's database with simulated pictures and answers, for the timings at scale."""

import numpy as np
from sqlalchemy import text

from app.acts import studies as study_acts
from app.ground.database import engine, transaction
from app.media.bundled import PHOTOS
from app.media.photos import decode
from app.studies import service as studies
from app.studies.protocol import Protocol
from app.studies.protocol_file import template
from app.studies.recruiting import Recruiting
from app.tables.studies import Study
from workers.pools.rendering import add_erasure, add_unaltered

TRIALS_EACH = 15

_COPY_PICTURES = """
INSERT INTO stimuli (study_id, kind, name, width, height, may_show_original, delentropy, guesses,
    fooled, object_class, objects_removed, mask_share, rating)
SELECT study_id, kind, 'simulated', width, height, true, random() * 5, 0, 0,
    (ARRAY['person', 'dog'])[1 + n % 2], 1 + n % 3, random(), 1 + n % 5
FROM stimuli, generate_series(2, :pictures / 2) n WHERE study_id = :study ORDER BY kind, n;
INSERT INTO renditions
SELECT copy.id, r.shape, r.picture_key, r.original_key, r.outline
FROM stimuli copy JOIN stimuli s USING (study_id, kind) JOIN renditions r ON r.stimulus_id = s.id
WHERE study_id = :study AND copy.name = 'simulated' AND s.name = 'first';
UPDATE stimuli SET detector_chances = jsonb_build_object('erased', random(), 'generated', random())
WHERE study_id = :study
"""
_ADD_ANSWERS = """
SET LOCAL session_replication_role = replica;
INSERT INTO participants (study_id, token, visitor, address_hash, arm, is_preview, saw_results,
    holds_place, outcome, finished_at)
SELECT :study, gen_random_uuid(), n, md5(random()::text),
    (CAST(:arms AS text[]))[1 + n % :arm_count], false, false, true, 'completed', now()
FROM generate_series(1, :people) n;
INSERT INTO trials
SELECT p.id, n, n, gen_random_uuid(), 'erasure', :first + floor(random() * :half),
    :first + :half + floor(random() * :half), (ARRAY['left', 'right'])[1 + (random() < 0.5)::int],
    'landscape', false, false
FROM participants p, generate_series(1, :each) n WHERE study_id = :study ORDER BY p.id, n;
INSERT INTO answers (participant_id, number, choice, correct, response_ms, hidden_ms, zoomed,
    device, side_run, after_results, answered_at)
SELECT participant_id, number, 'left', random() < 0.72 + 0.026 * ln(number), 1500, 0, false,
    (ARRAY['phone', 'desktop'])[1 + participant_id % 2], 1, false,
    now() + number * (5 + participant_id % 7) * interval '1 second'
FROM trials JOIN participants p ON p.id = participant_id WHERE study_id = :study
"""


def simulated_study(
    title: str,
    pictures: int,
    answers: int = 0,
    protocol: Protocol | None = None,
    each: int = TRIALS_EACH,
) -> Study:
    """The answers are to pairs, in the first block of each arm."""
    protocol = protocol or template("deep-angel")
    with transaction() as db:
        study = studies.create(db, Recruiting(title=title), protocol)
        coffee, cat = (decode(PHOTOS[name].path).pixels for name in ("coffee", "cat"))
        mask = np.zeros(coffee.shape[:2], bool)
        mask[200:300, 300:400] = True
        add_erasure(db, study, coffee, coffee, mask, name="first")
        add_unaltered(db, study, "real", cat, name="first")
        first = db.scalar(text("SELECT max(id) + 1 FROM stimuli"))
        values = {
            "study": study.id,
            "pictures": pictures,
            "first": first,
            "half": pictures // 2 - 1,
        }
        values |= {"people": answers // each, "each": each}
        values |= {"arms": protocol.arm_names, "arm_count": len(protocol.arms)}
        for statement in f"{_COPY_PICTURES};{_ADD_ANSWERS}".split(";"):
            db.execute(text(statement), values)
        study_acts.open_(db, study, despite_pool_check=True)
    with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("VACUUM ANALYZE"))
        connection.execute(text("CHECKPOINT"))
    return study


_ADD_UPLOADS = """
WITH job AS (
    INSERT INTO jobs (kind, arguments, lane, state, progress, attempts, finished_at)
    SELECT 'erase', '{}', 'visitors', 'done', 1, 1, now()
    FROM generate_series(1, :count) RETURNING id
), upload AS (
    INSERT INTO uploads (id, origin, width, height, scaled_down, job_id, created_at, deleted_at)
    SELECT gen_random_uuid(), 'upload', 800, 600, false, id, now() - interval '2 days', now()
    FROM job RETURNING id
)
INSERT INTO erasures (upload_id, object_class, objects_removed, mask_share)
SELECT id, (ARRAY['person', 'dog', 'car'])[1 + floor(random() * 3)], 1, random() FROM upload
"""


def add_uploads(count: int) -> None:
    """The records that expired uploads leave behind."""
    with transaction() as db:
        db.execute(text(_ADD_UPLOADS), {"count": count})

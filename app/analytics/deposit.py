"""A study as one ZIP for a public archive such as OSF, all as of one moment."""

import io
import json
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from app.analytics import export, frames, licences, loading, people
from app.analytics.facts import design, facts_of
from app.analytics.filters import Filters
from app.analytics.publishing import REMOVED, Censor, protocol_text
from app.analytics.report import methods
from app.analytics.report.document import html_report
from app.analytics.stats.analysis import Results, analyse
from app.analytics.study_columns import columns_of
from app.ground.database import snapshot
from app.ground.errors import Conflict
from app.ground.templating import templates
from app.media import store
from app.studies import texts
from app.studies.service import protocol_of
from app.tables.stimuli import Stimulus
from app.tables.studies import Study

# Beyond this, the mixed model would keep the download waiting for minutes.
MOST_ANSWERS_WITH_MIXED_MODEL = 100_000
STILL_OPEN = "The study is still open, and its pictures would give the answers away."
CREDITS = ("picture", "kind", "name", "credit", "licence", "files", "left_out_because")

# By picture, the shapes in which somebody saw it.
Shown = dict[int, set[str]]
Files = Iterator[tuple[str, str | Iterable[Any]]]

_plain_text = templates.overlay(autoescape=False, trim_blocks=False, lstrip_blocks=False)


class _Forward(io.BufferedWriter):
    """Told that it cannot seek, `zipfile` never goes back, so its start can be sent at once."""

    def seek(self, *_: int) -> int:
        raise OSError


def write_to(study_id: int, own_pictures: bool, path: Path) -> None:
    with _Forward(io.FileIO(path, "w")) as file:
        write(study_id, own_pictures, file)


def write(study_id: int, own_pictures: bool, file: IO[bytes]) -> Counter[str]:
    """Gives how many pictures were left out, by the reason."""
    credits: list[dict[str, Any]] = []
    with snapshot() as db:
        study = db.get_one(Study, study_id)
        results = _analysed(db, study)
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in _files(db, study, results, own_pictures, credits):
                entry = zipfile.ZipInfo(name)  # dated 1980
                entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
                with archive.open(entry, "w", force_zip64=name == "trials.csv") as inside:
                    parts: Iterable[Any] = (
                        [content.encode()] if isinstance(content, str) else content
                    )
                    inside.writelines(parts)
    return _left_out(credits)


def _analysed(db: Session, study: Study) -> Results:
    everything = Filters()
    rows = loading.frame(list(loading.tables(db, study, everything)), frames.About(study.title))
    if rows.empty:
        raise Conflict("This study has no answers yet, so there is nothing to deposit.")
    exclude, facts = loading.excluded(study, everything), facts_of(db, study, everything)
    return analyse(rows, exclude, facts, mixed=len(rows) <= MOST_ANSWERS_WITH_MIXED_MODEL)


def _files(
    db: Session, study: Study, results: Results, own_pictures: bool, credits: list[dict[str, Any]]
) -> Files:
    """Each must be read to its end before the next is asked for."""
    protocol, censor, shown = protocol_of(study), Censor(db, study), defaultdict[int, set[str]](set)
    names = columns_of(db, study.id)
    yield "trials.csv", export.as_csv(names, _trials(db, study, names, censor, shown))
    yield "participants.csv", people.participants_csv(db, study, censor=censor)
    yield "codebook.csv", people.codebook_csv(db, study)
    yield "protocol/protocol.yaml", protocol_text(study)
    keys = texts.pictures_of(db, study)
    for name in filter(keys.__contains__, texts.pictures_named(protocol)):
        yield f"protocol/{PurePosixPath(name)}", [store.get(keys[name])]
    yield from _pictures(db, study, shown, own_pictures, credits)
    yield "credits.csv", people.as_csv(CREDITS, credits)
    yield "report.html", html_report(results)
    yield "results.json", json.dumps(results.as_json(), indent=1)
    yield "headline.R", methods.r_script(results)
    context = {
        "study": study,
        "protocol": protocol,
        "results": results,
        "flow": {name: int(n) for name, n in results.flow.sum(numeric_only=True).items()},
        "design": design(study),
        "analysis": methods.analysis_sentences(results),
        "kinds": Counter(row["kind"] for row in credits),
        "left_out": _left_out(credits),
        "included": sum("files" in row for row in credits),
        "removed": REMOVED,
    }
    for name in ("methods.txt", "README.txt"):
        yield name, _plain_text.get_template(f"deposit/{name}").render(context).strip() + "\n"


def _trials(
    db: Session, study: Study, names: list[str], censor: Censor, shown: Shown
) -> Iterator[pa.Table]:
    for table in export.lean_batches(db, study, Filters(), names):
        for name in ("picture", "other_picture"):
            seen = table.filter(pc.is_valid(table[name])).group_by([name, "shape"]).aggregate([])
            for picture, shape in zip(*seen.to_pydict().values(), strict=True):
                shown[picture].add(shape)
        if table["reason"].null_count < len(table):
            said = table["participant"].to_pylist(), table["reason"].cast(pa.string()).to_pylist()
            reasons = pa.array(list(map(censor, *said)), pa.string()).dictionary_encode()
            table = table.set_column(names.index("reason"), "reason", reasons)
        yield table


def _pictures(
    db: Session, study: Study, shown: Shown, own_pictures: bool, credits: list[dict[str, Any]]
) -> Files:
    pool = select(Stimulus).filter_by(study_id=study.id).order_by(Stimulus.id)
    pool = pool.options(selectinload(Stimulus.renditions)).execution_options(yield_per=1000)
    for picture in (one for one in db.scalars(pool) if one.id in shown):
        row = {"picture": picture.id} | {name: getattr(picture, name) for name in CREDITS[1:5]}
        reason = licences.why_left_out(picture, own_pictures=own_pictures)
        if reason := reason or (None if study.state == "closed" else STILL_OPEN):
            credits.append(row | {"left_out_because": reason})
            continue
        keys = {}
        for one in sorted(picture.renditions, key=lambda one: one.shape):
            if one.shape in shown[picture.id]:
                stem = f"pictures/{picture.id}-{one.shape.replace(' ', '-')}"
                keys[f"{stem}.jpg"] = one.picture_key
                if one.original_key and picture.may_show_original:
                    keys[f"{stem}-original.jpg"] = one.original_key
        credits.append(row | {"files": " ".join(keys)})
        yield from ((name, [store.get(key)]) for name, key in keys.items())


def _left_out(credits: list[dict[str, Any]]) -> Counter[str]:
    return Counter(row["left_out_because"] for row in credits if "left_out_because" in row)

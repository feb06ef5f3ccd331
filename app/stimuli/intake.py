"""Lists what a source holds, as the items of a build. No picture is decoded here."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy.orm import Session

from app.ground.errors import TooLarge, Unreadable
from app.ground.spreadsheets import NoHeader
from app.media import listing, store
from app.media.listing import Skipped, on_disk, pictures_among, same_name
from app.media.photos import MAX_BYTES
from app.media.uploaded import Uploaded
from app.stimuli import labels, manifests
from app.stimuli.manifests import Entry
from app.tables.build_notes import Facts
from app.tables.stimuli import BuildItem, Step

LAYOUTS = (
    "File pictures under real/ and fake/, name erasure pairs like 1_a.jpg and 1_b.jpg, or list "
    f"either in a manifest.csv with {manifests.NEEDS}."
)
PAIR_NAME = re.compile(r"(.*)_([ab])(\.[^./]*)?", re.IGNORECASE | re.DOTALL)


class Folder(listing.Folder):
    """Files on the worker's disk, which stay where they are."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.resolve())

    def find(self, name: str) -> str:
        path = on_disk(self.path / name)
        if not os.path.lexists(path):
            raise Unreadable(f"There is no file {name}.")
        return Path(os.path.relpath(path, self.path)).as_posix()

    def place(self, role: str, name: str) -> dict[str, str]:
        if name != _storable(name):
            raise Unreadable("Its name is not valid Unicode. Rename it.")
        return {f"{role}_at": str(self.path / name)}


class Stored:
    """Uploaded files, which go into the media store."""

    def __init__(self, db: Session, files: Uploaded) -> None:
        self.db, self.names, self.read, self.find = db, files.names, files.read, files.find

    def place(self, role: str, name: str) -> dict[str, str]:
        return {f"{role}_key": store.put(self.db, self.read(name))}


Files = Folder | Stored


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _item(files: Files, entry: Entry) -> BuildItem:
    item = BuildItem(name=_storable(entry.name)[-200:], step=entry.step)
    try:
        if entry.problem:
            raise Unreadable(entry.problem)
        for role, file in entry.files.items():
            for column, value in files.place(role, files.find(file)).items():
                setattr(item, column, value)
        item.facts = entry.facts
    except (Unreadable, TooLarge) as error:
        item.outcome, item.note = "failed", _storable(str(error))
        item.photo_key = item.erased_key = None
    return item


def _skipped(step: Step, files: Iterable[Skipped]) -> Iterator[BuildItem]:
    for name, reason in files:
        name, reason = _storable(name)[-200:], _storable(reason)
        yield BuildItem(name=name, step=step, outcome="skipped", note=reason)


def photos(files: Files, step: Step) -> Iterator[BuildItem]:
    """Pictures that are all taken for real ones."""
    names, skipped = pictures_among(files)
    if any(one.label == "generated" for one in labels.by_folder(names).values()):
        raise Unreadable(
            "Some of these pictures are filed as fake, so they are not all real photos. Import "
            "them as ready-made pictures."
        )
    for name in names:
        yield _item(files, Entry(name, step, Facts(), {"photo": name}))
    yield from _skipped(step, skipped)


def ready_made(
    files: Files, manifest: str | None = None, *, or_split: bool = False
) -> Iterator[BuildItem]:
    """What a manifest lists, or else the folders or names say. `or_split` takes any photos too."""
    # Beside a manifest that the user named, other files are none of our business.
    pictures, skipped = ([], []) if manifest else pictures_among(files)
    if manifest:
        entries, used = manifests.entries(manifest, files.read(manifest)), set[str]()
    else:
        entries, used = _in_manifests(files, skipped)
    reason = "The manifest does not list it."
    if not entries:
        entries, reason = _by_layout(pictures, files.path.name if isinstance(files, Folder) else "")
    # Among plain photos, two may well be called `_a` and `_b`.
    if or_split and all(entry.problem or (entry.step == "pair" and not used) for entry in entries):
        yield from photos(files, "survey")
        return
    for entry in _without_contradictions(files, entries):
        yield _item(files, entry)
        for file in entry.files.values():
            with suppress(Unreadable):
                used.add(files.find(file))
    skipped += [Skipped(name, reason) for name in pictures]
    yield from _skipped("pair", (one for one in skipped if one.name not in used))


def _in_manifests(files: Files, others: list[Skipped]) -> tuple[list[Entry], set[str]]:
    """A table that only has a manifest's name stays among the `others`, with the reason."""
    entries, used = [], set()
    for at, (name, _) in enumerate(others):
        if manifests.is_named_as_one(name):
            try:
                entries += manifests.entries(name, files.read(name))
                used.add(name)
            except NoHeader as error:
                others[at] = Skipped(name, str(error))
    return entries, used


def _by_layout(pictures: list[str], around: str) -> tuple[list[Entry], str]:
    """Also why a picture that is not among them is skipped."""
    filed, pairs = labels.by_folder(pictures, around), _pairs_by_name(pictures)
    if labels.has_both(filed.values()) or (filed and not pairs):
        entries = [manifests.labelled(name, one, Facts()) for name, one in filed.items()]
        return entries, "It is in neither real/ nor fake/."
    return pairs, "It has no partner of its own, and is in neither real/ nor fake/."


def _pairs_by_name(pictures: list[str]) -> list[Entry]:
    """The 2019 release's tables number the pictures differently, so nothing is joined to them."""
    halves: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for match in filter(None, map(PAIR_NAME.fullmatch, pictures)):
        halves[same_name(match[1])].setdefault(match[2].lower(), match[0])
    return [
        Entry(two["b"], "pair", Facts(), {"photo": two["a"], "erased": two["b"]})
        for two in halves.values()
        if len(two) == 2
    ]


def _without_contradictions(files: Files, entries: list[Entry]) -> list[Entry]:
    """A file that has both labels goes in under neither, as nothing says which is right."""
    copies: defaultdict[bytes, list[int]] = defaultdict(list)
    for at, entry in enumerate(entries):
        if entry.step != "pair" and not entry.problem:
            with suppress(Unreadable, TooLarge):
                content = files.read(files.find(entry.files["photo"]), MAX_BYTES)
                copies[hashlib.sha256(content).digest()].append(at)
    checked = list(entries)
    for places in copies.values():
        by_label = {entries[at].step: entries[at].name for at in places}
        for at in places if len(by_label) == 2 else ():
            checked[at] = entries[at]._replace(
                problem=f"The same file is real as {by_label['real']} and fake as "
                f"{by_label['generated']}. Keep the one whose label is right."
            )
    return checked

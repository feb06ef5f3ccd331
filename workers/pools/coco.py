"""COCO's validation photos as a source of stimuli, from a local copy or from COCO's server."""

import json
import random
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2

from app.ground.errors import Unavailable, UserError
from app.ground.settings import settings
from app.ground.writing import write_whole
from app.tables.build_notes import Facts
from app.tables.stimuli import BuildItem

SPLIT = "val2017"
INDEX = f"instances_{SPLIT}.json"


def index_in(folder: Path) -> Path | None:
    return next(filter(Path.is_file, (folder / INDEX, folder / "annotations" / INDEX)), None)


def items(folder: Path | None, count: int | None, step: str) -> list[BuildItem]:
    """A random sample, each photo with its licence and the address that credits it."""
    index = index_in(folder or _download_folder())
    if index is None:
        raise UserError(f"Found no {INDEX} in {folder}.")
    coco = json.loads(index.read_bytes())
    licences = {licence["id"]: licence for licence in coco["licenses"]}
    photos = folder.resolve() if folder else settings().coco_url
    return [
        BuildItem(
            name=photo["file_name"],
            step=step,
            photo_at=f"{photos}/{SPLIT}/{Path(photo['file_name']).name}",
            may_edit="-nd" not in licences[photo["license"]]["url"],
            facts=Facts(credit=photo["flickr_url"], licence=licences[photo["license"]]["name"]),
        )
        for photo in random.sample(coco["images"], min(count or 10**9, len(coco["images"])))
    ]


def _download_folder() -> Path:
    return settings().data_dir / "coco"


def download_index(until: float) -> bool:
    """Go on with COCO's 250 MB archive until that time, and say whether its index is here."""
    index, archive = _download_folder() / INDEX, _download_folder() / "annotations.partial"
    if index.exists():
        return True
    index.parent.mkdir(parents=True, exist_ok=True)
    url = f"{settings().coco_url}/annotations/annotations_trainval2017.zip"
    with archive.open("ab") as file, _reply(url, start=file.tell()) as reply:
        resumable = reply.status_code == 206
        if reply.status_code == 200:
            file.truncate(0)
        for chunk in reply.iter_bytes() if reply.is_success else ():
            file.write(chunk)
            if resumable and time.monotonic() > until:
                return False
    try:
        with zipfile.ZipFile(archive) as members:
            write_whole(index, members.read(f"annotations/{INDEX}"))
    except zipfile.BadZipFile as error:
        raise Unavailable("COCO's index arrived damaged. Resume to fetch it again.") from error
    finally:
        archive.unlink()
    return True


def download(url: str) -> bytes:
    with _reply(url, start=0) as reply:
        return reply.read()


@contextmanager
def _reply(url: str, start: int) -> Iterator[httpx2.Response]:
    """A refusal of this file is final. Any other failure may pass, and stops the build for now."""
    try:
        wanted = {"range": f"bytes={start}-"}
        with httpx2.stream("GET", url, headers=wanted, timeout=20, follow_redirects=True) as reply:
            if reply.status_code in (403, 404):
                raise UserError(f"COCO's server does not offer {url}.")
            # 416 says that nothing is left to send.
            yield reply if reply.status_code == 416 else reply.raise_for_status()
    except httpx2.HTTPError as error:
        raise Unavailable(f"Could not download {url} ({type(error).__name__}).") from error

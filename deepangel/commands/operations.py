"""Looking after a site from the terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from app.ground.errors import UserError
from app.ground.writing import refuse_unwritable
from deepangel.terminal import DataDir, Overwrite, complain, override_settings


def migrate(data_dir: DataDir = None) -> None:
    """Bring the database up to date. `serve` and `worker` do this too."""
    override_settings(data_dir=data_dir)
    from app.servers.embedded import services
    from app.servers.schema import latest_revision

    with services():
        print(f"The database is at schema {latest_revision()}.")


def doctor(data_dir: DataDir = None) -> None:
    """Check everything that the site needs, and say what to do about what is wrong."""
    override_settings(data_dir=data_dir)
    from app.ground.settings import settings
    from app.operations import checks
    from app.servers.embedded import services
    from workers.catalogue import MODELS

    _need_a_site()
    with services(migrating=False):
        found = checks.findings()
    needed = {weights for model in MODELS if model.shipped for weights in model.downloads}
    absent = sorted(weights.source for weights in needed if not weights.local())
    advice = f"A worker will download {', '.join(absent)}. See `deepangel models --download`."
    found.append(checks.Finding("models", not absent, False, advice if absent else "All are here."))
    url = settings().public_url
    advice = "Set DEEPANGEL_PUBLIC_URL to an https:// address before others use the site."
    secure = url is not None and url.scheme == "https"
    found.append(checks.Finding("address", secure, False, str(url) if secure else advice))
    for one in found:
        mark = "ok" if one.ok else "FAILED" if one.essential else "note"
        print(f"{mark:7}{one.part:10}{one.detail}")
    if any(one.essential and not one.ok for one in found):
        raise typer.Exit(1)


def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The ZIP to write.")],
    data_dir: DataDir = None,
    overwrite: Overwrite = False,
) -> None:
    """Save the database and every picture. The site may keep running."""
    override_settings(data_dir=data_dir)
    from app.operations.backup import back_up
    from app.servers.embedded import services

    refuse_unwritable(file)
    if file.exists() and not overwrite:  # an earlier backup may hold what the site has lost
        raise UserError(f"{file} exists already. Choose another name, or pass --overwrite.")
    _need_a_site()
    # Not migrating, so that a new version can save a site before it upgrades it.
    with services(migrating=False):
        saved = back_up(file, _track)
    print(f"Saved {saved.rows:,} rows and {saved.pictures:,} pictures in {file}.")
    if saved.missing:
        complain(
            f"{len(saved.missing):,} pictures were not in the store, such as {saved.missing[0]}."
        )
        raise typer.Exit(1)


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="From `backup`.")],
    data_dir: DataDir = None,
) -> None:
    """Load a backup into a new site, before that site is started."""
    override_settings(data_dir=data_dir)
    from app.operations import backup
    from app.servers.embedded import services

    with services():
        loaded = backup.restore(file, _track)
    print(f"Restored {loaded.rows:,} rows and {loaded.pictures:,} pictures.")


def _need_a_site() -> None:
    from app.ground.settings import settings

    if not (settings().database_url or (settings().data_dir / "postgres").is_dir()):
        raise UserError(
            f"There is no site in {settings().data_dir.resolve()}. Name one with --data-dir, or "
            "start one with `deepangel serve`."
        )


def _track(items: Sequence[Any], what: str) -> Iterable[Any]:
    from rich.progress import track

    return track(items, what, transient=True)

"""A setting, command or API route that the docs do not mention fails here."""

from pathlib import Path

import pytest
from typer.main import get_command

from app.ground.settings import Settings
from app.site.features import APIS
from deepangel.cli import cli

DOCS = Path(__file__).parent.parent / "docs"


def commands_under(group, prefix):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_under(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"


MENTIONS = [("settings.md", f"DEEPANGEL_{name.upper()}") for name in Settings.model_fields]
MENTIONS += [("settings.md", line) for line in commands_under(get_command(cli), "deepangel")]
MENTIONS += [
    ("api.md", f"{method} {route.path.removeprefix('/api/v1')}")
    for router in APIS
    for route in router.routes
    for method in route.methods
]


@pytest.mark.parametrize(("page", "words"), MENTIONS)
def test_it_is_documented(page, words):
    assert f"`{words}`" in (DOCS / page).read_text("utf-8")

"""The docs mention every setting, command and API route, and their links lead somewhere."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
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


def nodes_in(page):
    tokens = MarkdownIt("js-default").parse(page.read_text("utf-8"))
    return SyntaxTreeNode(tokens).walk(include_self=False)


def anchors_in(page):
    """As GitHub makes them from headings."""
    headings = (node for node in nodes_in(page) if node.type == "heading")
    titles = ("".join(part.content for part in one.walk() if not part.children) for one in headings)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_nowhere(page, address):
    link = urlsplit(address)
    if link.scheme:
        return False
    target = page.parent / unquote(link.path) if link.path else page
    if not target.exists():
        return True
    return bool(link.fragment) and unquote(link.fragment) not in anchors_in(target)


@pytest.mark.parametrize(
    "page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_its_links_lead_somewhere(page):
    addresses = {node.attrs.get("href") or node.attrs.get("src") for node in nodes_in(page)}
    assert {one for one in addresses - {None} if leads_nowhere(page, one)} == set()

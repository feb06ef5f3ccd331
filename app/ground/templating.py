"""The templates, for pages and for reports."""

from jinja2 import Environment, FileSystemLoader

from app.ground.paths import TEMPLATES

templates = Environment(
    loader=FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
templates.filters["number"] = "{:,}".format
templates.filters["percent"] = "{:.0%}".format
templates.filters["when"] = "{:%Y-%m-%d %H:%M} UTC".format
templates.filters["counted"] = lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}"
templates.filters["sentence"] = lambda words: f"{words[:1].upper()}{words[1:]}."

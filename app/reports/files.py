"""A report as one HTML file that needs nothing else."""

import base64

from app.ground.paths import STATIC
from app.ground.templating import templates


def data_url(content: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def report_file(title: str, body: str) -> str:
    """`body` comes from one of our templates, which has escaped all that it holds."""
    stylesheet = (STATIC / "site.css").read_text("utf-8")
    return templates.get_template("report_file.html").render(
        title=title, body=body, stylesheet=stylesheet
    )

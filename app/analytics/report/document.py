"""The whole analysis as one HTML file, or as a folder of files."""

import json
from collections.abc import Iterator

from app.analytics.report.figure_list import figures_of
from app.analytics.report.figures import render
from app.analytics.report.outline import outline
from app.analytics.report.tables import all_tables
from app.analytics.stats.analysis import Results
from app.ground.templating import templates
from app.reports.files import data_url, report_file
from app.reports.table import FORMATS


def html_report(results: Results, svgs: dict[str, bytes] | None = None) -> str:
    svgs = svgs or {name: render(results, name, "svg") for name in figures_of(results)}
    body = templates.get_template("analytics/report.html").render(
        shown=outline(results),
        sources={name: data_url(svg, "image/svg+xml") for name, svg in svgs.items()},
    )
    return report_file(results.about.title, body)


def all_files(results: Results) -> Iterator[tuple[str, bytes]]:
    """Each as soon as it is made, with those that the results page needs first."""
    yield "results.json", json.dumps(results.as_json(), indent=1).encode()
    svgs = {}
    for name in figures_of(results):
        svgs[name] = render(results, name, "svg")
        yield f"figures/{name}.svg", svgs[name]
    for name, table in all_tables(results).items():
        for suffix, write in FORMATS.items():
            yield f"tables/{name}.{suffix}", write(table).encode()
    yield "report.html", html_report(results, svgs).encode()
    for name in figures_of(results):
        yield f"figures/{name}.pdf", render(results, name, "pdf")

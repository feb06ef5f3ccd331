"""The one look of every plot."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from app.reports.files import data_url

# Told apart by readers with any common colour blindness.
COLOURS = ("#b8401c", "#1f5c8b", "#5c5750", "#c98a00", "#2a9d8f", "#8e5ea2", "#7fb3d5", "#d98c9c")
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",  # the reader's own fonts then draw a name in any script
    "svg.hashsalt": "deepangel",
    "text.parse_math": False,
}


def drawn(draw: Callable[[Figure], object], inches: tuple[float, float], file_format: str) -> bytes:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, file = Figure(inches, layout="tight"), io.BytesIO()
        draw(figure)
        undated = {"Date" if file_format == "svg" else "CreationDate": None}
        figure.savefig(file, format=file_format, metadata=undated)
    return file.getvalue()


def plot_url(draw: Callable[[Figure], object], inches: tuple[float, float]) -> str:
    return data_url(drawn(draw, inches, "svg"), "image/svg+xml")

"""Charts and pictures as data URLs, so that a page is one file."""

import base64
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from PIL import Image

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")  # Okabe and Ito's
_DASHES = ("solid", "dashed", "dotted")
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "tenure", "font.size": 9, "axes.edgecolor": "#888888"}


class Line(NamedTuple):
    label: str
    x: Any
    y: Any
    band: Any = None  # [2, points]


class Chart(NamedTuple):
    """The title and the legend may hold a user's words, so they are left to the page."""

    title: str
    url: str
    legend: list[tuple[str, str, str]]  # label, colour and dashes
    lines: Sequence[Line]
    across: str


def chart(title: str, lines: Sequence[Line], across: str = "steps", wide: bool = False) -> Chart:
    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(9, 3.4) if wide else (4.4, 2.5))
        figure.subplots_adjust(left=0.07 if wide else 0.14, right=0.95, bottom=0.17, top=0.93)
        legend = draw(figure.subplots(), lines, across)
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return Chart(title, _url("svg+xml", file), legend if any(line.label for line in lines) else [], lines, across)


def draw(axes: Axes, lines: Sequence[Line], across: str) -> list[tuple[str, str, str]]:
    """Returns the legend."""
    legend = []
    for k, line in enumerate(lines):
        colour, dashes = COLOURS[k % len(COLOURS)], _DASHES[k // len(COLOURS) % len(_DASHES)]
        x, y = np.asarray(line.x, float), np.asarray(line.y, float)
        known = np.isfinite(y)
        axes.plot(x[known], y[known], color=colour, ls=dashes, lw=1.4, marker="o" if known.sum() < 3 else "")
        if line.band is not None:
            axes.fill_between(x, line.band[0], line.band[1], color=colour, alpha=0.18, linewidth=0)
        legend.append((line.label, colour, dashes))
    axes.set_xlabel(across)
    axes.set_xlim(left=0)
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(6, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="#eeeeee")
    return legend


def picture_url(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "PNG")
    return _url("png", file)


def _url(kind: str, file: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"

"""A report's plots as files for a paper, each beside its data."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tenure.agent.run_files import to_cell
from tenure.scripts.pages.charts import Chart, draw
from tenure.scripts.pages.maps import Map
from tenure.scripts.pages.sweep import Comparison

# A user's words are not TeX, and many publishers refuse the Type 3 fonts that are matplotlib's default.
_STYLE: Any = {"font.size": 9, "text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none"}
_TITLE_COLUMNS, _LONGEST_NAME, _DOTS = 70, 60, 300


def write_figures(page: dict[str, Any], folder: Path, format: str) -> None:
    """Numbered in the order of the page."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, item in enumerate(_items(page), 1):
        name = f"{number:02}-{'-'.join(re.findall('[a-z0-9]+', item.title.lower()))[:_LONGEST_NAME]}"
        table = _points(item) if isinstance(item, Chart) else pd.DataFrame(item.rows)
        table.map(lambda cell: to_cell(cell) if isinstance(cell, str) else cell).to_csv(
            folder / f"{name}.csv", index=False
        )
        if not isinstance(item, Comparison):
            with matplotlib.rc_context(_STYLE):
                _figure(item).savefig(folder / f"{name}.{format}", dpi=_DOTS)


def _items(value: Any) -> Iterator[Chart | Map | Comparison]:
    if isinstance(value, Chart | Map | Comparison):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _items(inner)


def _points(chart: Chart) -> pd.DataFrame:
    tables = []
    for line in chart.lines:
        band = {} if line.band is None else {"low": line.band[0], "high": line.band[1]}
        tables.append(
            pd.DataFrame({"line": line.label, "step": np.asarray(line.x), "value": np.asarray(line.y)} | band)
        )
    return pd.concat(tables)


def _figure(item: Chart | Map) -> Figure:
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.set_title(textwrap.fill(item.title, _TITLE_COLUMNS), fontsize=9)
    if isinstance(item, Map):
        axes.imshow(item.image)
        axes.set_axis_off()
        return figure
    draw(axes, item.lines, item.across)
    if item.legend:
        labels = [textwrap.fill(line.label, _TITLE_COLUMNS) for line in item.lines]
        figure.legend(axes.get_lines(), labels, loc="outside lower center", frameon=False)
    return figure

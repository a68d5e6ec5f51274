"""Results as a terminal table, JSON, CSV and one self-contained HTML page."""

import base64
import csv
import html
import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tabulate import tabulate

from gridplan_ros.evaluation.metrics import Row
from gridplan_ros.files import replacing
from gridplan_ros.maps.grid import GridMap

THUMBNAIL_SIDE = 900
MOST_DRAWINGS = 60
MOST_PAGE_ROWS = 2000
COLOURS = ("#d95f02", "#1f78b4", "#1b9e77", "#7570b3", "#e7298a", "#666666")
_STYLE = """body{font:15px system-ui,sans-serif;margin:2em;color:#222}
table{border-collapse:collapse}
td,th{padding:.2em .7em;border-bottom:1px solid #ddd;white-space:nowrap}
section{overflow-x:auto}
figure{display:inline-block;width:440px;margin:0 1em 1em 0;vertical-align:top}
figure svg{width:100%;max-height:520px}img{max-width:100%}
polyline{fill:none;stroke-width:2.5;stroke-linecap:round;
vector-effect:non-scaling-stroke;opacity:.85}"""


def thumbnail(grid: GridMap) -> Image.Image:
    """The map in greys, row 0 first, shrunk so that thin walls stay."""
    greys = np.full(256, 205, np.uint8)
    greys[:128] = 255 - np.minimum(np.arange(128), 100) * 2.55
    step = math.ceil(max(grid.occupancy.shape) / THUMBNAIL_SIDE)
    bands = np.split(grid.occupancy, range(step, len(grid.occupancy), step))
    # The darkest cell is the most occupied one, or an unknown one, whose value is the lowest.
    ends = np.array([(band.min(0), band.max(0)) for band in bands]).view(np.uint8)
    rows = greys[ends].min(1)
    return Image.fromarray(np.minimum.reduceat(rows, np.arange(0, rows.shape[1], step), 1))


def data_uri(png: io.BytesIO) -> str:
    """A PNG file as an address that holds it."""
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


class Backdrop:
    """A map's picture as it is now. Later changes of its cells do not show."""

    def __init__(self, grid: GridMap) -> None:
        png = io.BytesIO()
        thumbnail(grid).save(png, "png")
        self.grid, self.uri = grid, data_uri(png)


@dataclass
class Report:
    """What a benchmark or a replay found."""

    title: str
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was skipped
    tables: dict[str, list[Row]] = field(default_factory=dict)  # summaries
    queries: list[Row] = field(default_factory=list)  # one for each query and planner
    chart: str = ""  # a data URI
    _backdrops: dict[str, int] = field(default_factory=dict)
    _drawings: list[str] = field(default_factory=list)

    def draw(self, caption: str, under: Backdrop, paths: dict[str, NDArray[np.float64]]) -> None:
        """Add a picture of some paths on a map to the page, until it has MOST_DRAWINGS."""
        if len(self._drawings) >= MOST_DRAWINGS:
            return
        grid, (height, width) = under.grid, under.grid.occupancy.shape
        image = f'width="{width}" height="{height}" preserveAspectRatio="none" href="{under.uri}"'
        shapes, legend = (
            [f'<use href="#m{self._backdrops.setdefault(image, len(self._backdrops))}"/>'],
            [],
        )
        for k, (name, poses) in enumerate(paths.items()):
            colour, cells = COLOURS[k % len(COLOURS)], grid.to_cells(poses[:, :2])
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in cells)
            shapes.append(f'<polyline stroke="{colour}" points="{points}"/>')
            shapes += [
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="1%" fill="{colour}"/>' for x, y in cells[:1]
            ]
            label = html.escape(name if len(poses) else f"{name} (no path)")
            legend.append(f'<span style="color:{colour}">&#9644; {label}</span>')
        self._drawings.append(
            f'<figure><svg viewBox="0 0 {width} {height}">'
            f'<g transform="matrix(1 0 0 -1 0 {height})">'
            f"{''.join(shapes)}</g></svg><figcaption>{html.escape(caption)}<br>{' '.join(legend)}"
            "</figcaption></figure>"
        )

    def as_text(self) -> str:
        """The summaries."""
        parts = [self.title, "\n".join(self._remarks())]
        parts += [f"{name}:\n{table(rows, 'simple')}" for name, rows in self.tables.items()]
        text = "\n\n".join(filter(None, parts))
        return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)

    def as_json(self) -> str:
        """One object. A value that is not finite is null."""
        whole = {**self.facts, "skipped": self.notes, **self.tables, "queries": self.queries}
        return json.dumps(json.loads(json.dumps(whole), parse_constant=lambda _: None))

    def write_csv(self, file: Path) -> None:
        """One line for each query and planner."""
        keys = list(dict.fromkeys(key for row in self.queries for key in row))
        with (
            replacing(file) as partial,
            partial.open("w", newline="", encoding="utf-8", errors="replace") as stream,
        ):
            writer = csv.DictWriter(stream, keys)
            writer.writeheader()
            writer.writerows(
                {key: _inert(value) for key, value in row.items()} for row in self.queries
            )

    def write_html(self, file: Path) -> None:
        """A page that loads nothing and runs nothing."""
        title = html.escape(self.title)
        parts = [
            f'<!doctype html><meta charset="utf-8"><title>{title}</title>',
            f"<style>{_STYLE}</style>",
        ]
        parts += [
            f"<h1>{title}</h1><ul>",
            *(f"<li>{html.escape(r)}</li>" for r in self._remarks()),
            "</ul>",
        ]
        for name, rows in self.tables.items():
            heading = name.capitalize().replace("_", " ")
            parts.append(f"<h2>{heading}</h2><section>{table(rows, 'html')}</section>")
        if self.chart:
            parts.append(f'<img alt="Expansions and time against cost" src="{self.chart}">')
        images = "".join(f'<image id="m{k}" {image}/>' for image, k in self._backdrops.items())
        parts.append(f'<h2>Paths</h2><svg width="0" height="0"><defs>{images}</defs></svg>')
        parts += [
            f"<p>A dot marks the start. At most {MOST_DRAWINGS} are drawn.</p>",
            *self._drawings,
        ]
        shown = self.queries[:MOST_PAGE_ROWS]
        parts.append(f"<h2>Queries ({len(shown)} of {len(self.queries)} rows)</h2>")
        parts.append(f"<section>{table(shown, 'html')}</section>")
        with replacing(file) as partial:
            partial.write_text("\n".join(parts), "utf-8", "replace")

    def _remarks(self) -> list[str]:
        facts = [f"{name}: {_plain(value)}" for name, value in self.facts.items() if value]
        return facts + [f"note: {note}" for note in self.notes]


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(item)}" for key, item in value.items() if item != "")
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "-" if value is None else str(value)


def table(rows: Sequence[Row], style: str) -> str:
    """Rows in one of tabulate's styles, without the columns that are empty."""
    keys = dict.fromkeys(key for row in rows for key, value in row.items() if value is not None)
    cells = [[_plain(row.get(key)) for key in keys] for row in rows]
    headers = [key.replace("_", "\n" if style == "simple" else " ", 1) for key in keys]
    return str(tabulate(cells, headers, style, disable_numparse=True))


def _inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a quote in front."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value

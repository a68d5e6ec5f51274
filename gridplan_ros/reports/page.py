"""A report as one HTML file that loads nothing: Plotly, the data and the maps are all inside."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray
from plotly.offline import get_plotlyjs

from gridplan_ros.base.outputs import replacing
from gridplan_ros.reports.gallery import Drawing, Gallery, Trace
from gridplan_ros.reports.records import Record, as_row, as_words, filled_columns
from gridplan_ros.reports.report import Report, finite
from gridplan_ros.robots.outlines import outline_poses

MOST_TABLE_ROWS = 2000
DECIMALS = 3  # of metres and radians
STRAIGHT = 1e-7  # poses whose steps differ by less than this lie evenly along one line


def write_page(report: Report, file: Path) -> None:
    """Write the page. All text is escaped, but for Plotly's own code."""
    templates = Environment(
        loader=PackageLoader("gridplan_ros.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["words"] = as_words
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    shown = sorted(report.queries, key=_is_solved)[:MOST_TABLE_ROWS]
    page = templates.get_template("report.html").render(
        report=report,
        tables={name: filled_columns(records) for name, records in report.tables.items()},
        queries=filled_columns(shown),
        queries_shown=len(shown),
        data=finite(_data(report.gallery)),
        plotly=get_plotlyjs() if report.gallery.drawings else "",
    )
    with replacing(file) as partial:
        partial.write_text(page, "utf-8", "replace")


def _is_solved(record: Record) -> bool:
    row = as_row(record)
    return row.get("success", True) and not row.get("wrong")


def _data(gallery: Gallery) -> dict[str, Any]:
    return {
        "pictures": [asdict(picture) for picture in gallery.pictures],
        "queries": [_query(drawing) for drawing in gallery.drawings],
    }


def _query(drawing: Drawing) -> dict[str, Any]:
    body = drawing.backdrop.body
    return {
        "label": drawing.label,
        "at_s": drawing.at_s,
        "failed": drawing.failed,
        "start": drawing.start,
        "goal": drawing.goal,
        "picture": drawing.backdrop.picture,
        "is_current": drawing.backdrop.is_current,
        "body": body.round(DECIMALS).tolist(),
        "paths": [_path(trace, body) for trace in drawing.traces],
    }


def _path(trace: Trace, body: NDArray[np.float64]) -> dict[str, Any]:
    return {
        "name": trace.name,
        "poses": _corners(trace.poses),
        "outlines": outline_poses(trace.poses, body).round(DECIMALS).tolist(),
        "drivable": trace.drivable,
        "time_ms": trace.time_ms,
        "error": trace.error,
        "nearest": trace.explanation.nearest,
        "blockage": trace.explanation.blockage,
        **asdict(trace.measures),
    }


def _corners(poses: NDArray[np.float64]) -> Sequence[Sequence[float]]:
    """The poses without those in the middle of a straight run, which add nothing to a drawing."""
    kept = np.ones(len(poses), bool)
    kept[1:-1] = np.abs(np.diff(poses, 2, axis=0)).max(1) > STRAIGHT
    return list(poses[kept].round(DECIMALS).tolist())

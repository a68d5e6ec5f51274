"""Planning each query of a file on one map."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.guide.choice import guide_used
from gridplan_ros.planner import Planner
from gridplan_ros.reports.csv_files import NamedQuery
from gridplan_ros.reports.gallery import Drawing, Trace
from gridplan_ros.reports.loop import timed, with_progress
from gridplan_ros.reports.metrics import PathMeasures
from gridplan_ros.reports.records import JSON_ONLY, Ends
from gridplan_ros.reports.report import Report

PRINTED = ("query", "name", "length", "cost", "clearance", "goal_moved", "time_ms", "error")


@dataclass(frozen=True)
class BatchResult:
    """One query's plan, or why there is none."""

    query: int
    name: str | None
    ends: Ends
    measures: PathMeasures
    goal_moved: bool | None
    time_ms: float | None
    drivable: bool | None
    partial: bool
    error: str | None
    guide: str
    poses: NDArray[np.float64] = field(metadata=JSON_ONLY)
    nearest: Point | None = field(metadata=JSON_ONLY)
    blockage: Point | None = field(metadata=JSON_ONLY)
    gap: float | None = field(metadata=JSON_ONLY)


def plan_batch(planner: Planner, queries: Sequence[NamedQuery], title: str, draw: bool) -> Report:
    """A query that fails is reported, and the rest are still planned."""
    guide = guide_used(planner.parameters)
    report = Report(title, facts={"guide": guide}, printed=PRINTED)
    for number, (name, start, goal) in enumerate(with_progress(queries, "planning"), 1):
        run = timed(planner.plan, start, goal)
        trace = Trace.of(guide, planner, run)
        report.queries.append(
            BatchResult(
                query=number,
                name=name,
                ends=Ends.of(start, goal),
                measures=trace.measures,
                goal_moved=run.value.goal_moved if run.value else None,
                time_ms=run.ms,
                drivable=trace.drivable,
                partial=trace.partial,
                error=trace.error,
                guide=guide,
                poses=trace.poses,
                nearest=trace.explanation.nearest,
                blockage=trace.explanation.blockage,
                gap=trace.explanation.gap,
            )
        )
        if draw:
            backdrop = report.gallery.backdrop(planner, "the only map", failed=bool(trace.error))
            label = name or f"Query {number}"
            report.gallery.add(Drawing(label, None, start, goal, backdrop, [trace]))
    return report

"""Answering a replay's queries with each guide, as the node would, and keeping the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.bags.writer import BagWriter
from gridplan_ros.costmap.rules import cost_rules
from gridplan_ros.guide.choice import guide_used
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import NO_POSES, Plan
from gridplan_ros.planner import Planner, validate
from gridplan_ros.replay.options import ReplayOptions
from gridplan_ros.replay.results import ReplayResult
from gridplan_ros.reports.gallery import Backdrop, Drawing, Gallery, Trace
from gridplan_ros.reports.loop import timed
from gridplan_ros.reports.metrics import NOT_FOUND, PathMeasures, measure
from gridplan_ros.reports.records import Ends, ratio
from gridplan_ros.trip import Trip
from gridplan_ros.world.planner_cache import PlannerCache
from gridplan_ros.world.world_state import WorldState


@dataclass(frozen=True)
class Query:
    """Two ends in the map's frame, or the reason why they are not known."""

    source: str
    logged_ns: int | None  # None if it has no place in the bag's time
    start: Sequence[float] | None = None
    goal: Sequence[float] | None = None
    name: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Answered:
    """A query with each guide's path."""

    query: Query
    traces: list[Trace]
    planner: Planner  # which keeps this query's map until the next query
    backdrop: Backdrop | None


class Replanner:
    """Whoever plays the bag keeps `world` up to date, and reports each answer before the next."""

    def __init__(
        self,
        parameters: Parameters,
        options: ReplayOptions,
        start_ns: int,
        writer: BagWriter | None,
    ) -> None:
        self.parameters = parameters
        self.world = WorldState(lambda grid: cost_rules(parameters, grid))
        self.world.frames = options.frames
        if options.grid is not None:
            self.world.take_grid(options.grid, "map")
        self.results: list[ReplayResult] = []
        self.gallery = Gallery()
        self._planners = {}
        for guide in options.guides:
            guided = replace(parameters, guide=guide)
            validate(guided, None)
            self._planners[guide_used(guided)] = PlannerCache(self.world, guided)
        self._trips = {guide: Trip() for guide in self._planners}
        self._draw = options.draw
        self._start_ns = start_ns
        self._writer = writer
        self._written_version = 0
        self._count = 0

    def answer(self, query: Query) -> Answered:
        """Plan with each guide on the map as it is now."""
        traces = []
        for guide, cache in self._planners.items():
            planner = cache.current()
            if query.start is None or query.goal is None:
                traces.append(Trace(guide, NO_POSES, NOT_FOUND, error=query.error))
                continue
            # Like the node, a robot keeps to its route. Queries from outside the bag are unrelated.
            trip = Trip() if query.logged_ns is None else self._trips[guide]
            run = timed(_route, trip, planner, query.start, query.goal)
            traces.append(Trace.of(guide, planner, run))
        if query.error is None:
            self._write(query, planner, traces)
        failed = any(trace.error for trace in traces)
        backdrop = (
            self.gallery.backdrop(planner, self.world.version, failed) if self._draw else None
        )
        return Answered(query, traces, planner, backdrop)

    def report(self, answered: Answered, recorded: NDArray[np.float64] | None = None) -> None:
        """Add a query to the results, beside the recorded plan or drive if there is one."""
        self._count += 1
        query = answered.query
        theirs = PathMeasures() if recorded is None else measure(answered.planner, recorded)
        at_s = None if query.logged_ns is None else (query.logged_ns - self._start_ns) / 1e9
        self.results += [
            ReplayResult(
                query=self._count,
                name=query.name,
                at_s=at_s,
                source=query.source,
                guide=trace.name,
                ends=Ends.of(query.start, query.goal),
                ours=trace.measures,
                time_ms=trace.time_ms,
                recorded=theirs,
                cost_ratio=None if trace.partial else ratio(trace.measures.cost, theirs.cost),
                drivable=trace.drivable,
                partial=trace.partial,
                error=trace.error,
            )
            for trace in answered.traces
        ]
        if answered.backdrop is None:
            return
        traces = list(answered.traces)
        if recorded is not None:
            traces.append(
                Trace("driven" if query.source == "track" else "recorded", recorded, theirs)
            )
        label = query.name or f"Query {self._count}"
        if at_s is not None:
            label += f", at {at_s:.1f} s"
        self.gallery.add(Drawing(label, at_s, query.start, query.goal, answered.backdrop, traces))

    def _write(self, query: Query, planner: Planner, traces: list[Trace]) -> None:
        if self._writer is None:
            return
        frame = self.world.frame
        time_ns = query.logged_ns
        if time_ns is None:  # one a second
            time_ns = self._start_ns + self._count * 10**9
        if self._written_version != self.world.version:
            self._writer.write_map("/gridplan/map", time_ns, frame, planner.grid)
            self._written_version = self.world.version
        for number, trace in enumerate(traces, 1):
            topic = "/gridplan/plan" if number == 1 else f"/gridplan/plan_{number}"
            self._writer.write_path(topic, time_ns, frame, trace.poses)


def _route(trip: Trip, planner: Planner, start: Sequence[float], goal: Sequence[float]) -> Plan:
    return trip.route(planner, start, [goal])[0]

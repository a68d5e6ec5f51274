"""`gridplan plan`"""

import json
import math
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.outputs import check_outputs
from gridplan_ros.commands.common import deliver, given, parameter_files, tell
from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.errors import Explanation, NoPath, PlanningError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import NO_POSES, OVERHANGS, Plan, Stats, joined
from gridplan_ros.planner import Planner, validate
from gridplan_ros.reports.csv_files import NamedQuery, read_queries


def run(arguments: Namespace) -> None:
    """Plan one route, or each query of a file."""
    values = given(arguments)
    grid = GridMap.load(arguments.map)
    parameters = Parameters(**values)
    inputs = files_of(arguments.map) + parameter_files(arguments)
    queries = []
    if arguments.queries:
        queries = read_queries(arguments.queries)
        inputs.append(arguments.queries)
    check_outputs([arguments.plot, arguments.csv, arguments.html], inputs)
    validate(parameters, grid)
    warm_up(tell, vehicles=parameters.is_vehicle)
    planner = Planner(grid, **values)
    if queries:
        _plan_queries(planner, queries, arguments)
    else:
        _plan_route(planner, arguments)


def _plan_queries(planner: Planner, queries: list[NamedQuery], arguments: Namespace) -> None:
    from gridplan_ros.reports.batch import plan_batch

    title = f"{arguments.queries.name} on {arguments.map.name}"
    report = plan_batch(planner, queries, title, draw=bool(arguments.html))
    deliver(report, arguments)
    if failures := sum(result.error is not None for result in report.queries):
        raise PlanningError(f"{failures} of {len(queries)} queries have no path to their goal")


def _plan_route(planner: Planner, arguments: Namespace) -> None:
    try:
        legs = planner.plan_through(arguments.start, arguments.goals)
    except PlanningError as error:
        _write_failure(planner, error, arguments)
        raise
    plan = _whole(legs)
    summary = f"{plan.length:.2f} m, cost {plan.cost:.2f}, planned in {plan.stats.total_ms:.2f} ms"
    if plan.partial:
        summary = f"PARTIAL, {summary}"
    if arguments.plot:
        heat = None
        if len(legs) == 1 and not plan.partial:
            heat = planner.heat_map(arguments.start, arguments.goals[0])
        marks = {"end of partial path": plan.poses[-1].tolist()} if plan.partial else {}
        _plot(planner, heat, plan.poses, summary, marks, arguments)
    if arguments.json:
        about_legs = {"legs": [_as_json(leg) for leg in legs]} if arguments.goals[1:] else {}
        print(json.dumps(_as_json(plan) | about_legs))
        return
    print(f"{len(plan.poses)} poses, {summary}")
    for number, leg in enumerate(legs, 1):
        goal = f"Goal {number}" if arguments.goals[1:] else "The goal"
        x, y, _ = leg.poses[-1]
        if leg.partial:
            print(f"{goal} is not reached: the path leads towards it, to ({x:.3f}, {y:.3f}).")
        elif leg.goal_moved:
            print(f"{goal} is blocked, so the path to it ends at ({x:.3f}, {y:.3f}).")
    if plan.overhangs:
        print(OVERHANGS)


def _write_failure(planner: Planner, error: PlanningError, arguments: Namespace) -> None:
    why = error.explanation if isinstance(error, NoPath) else Explanation()
    message = f"{type(error).__name__}: {error}"
    if arguments.plot:
        marks = {"nearest reachable": why.nearest, "blockage": why.blockage}
        _plot(planner, None, NO_POSES, message, marks, arguments)
    if arguments.json:
        print(json.dumps({"error": message} | asdict(why)))


def _plot(
    planner: Planner,
    heat: GridMap | None,
    poses: NDArray[np.float64],
    title: str,
    marks: Mapping[str, Sequence[float] | None],
    arguments: Namespace,
) -> None:
    from gridplan_ros.reports.plots import plan_figure, save
    from gridplan_ros.robots.outlines import outline

    ends = [("start", arguments.start), *(("goal", goal) for goal in arguments.goals)]
    places = [
        (name, place)
        for name, place in [*ends, *marks.items()]
        if place and len(place) >= 2 and math.isfinite(sum(place))
    ]
    body = outline(planner.parameters) if planner.parameters.is_vehicle else None
    save(plan_figure(planner.grid, heat, poses, title, places, body), arguments.plot)


def _whole(legs: Sequence[Plan]) -> Plan:
    """The legs of a route as one plan. Counts and times add up."""
    if len(legs) == 1:
        return legs[0]
    totals: dict[str, Any] = {}
    for field in fields(Stats):
        values = [getattr(leg.stats, field.name) for leg in legs]
        totals[field.name] = any(values) if isinstance(field.default, bool) else sum(values)
    return replace(
        legs[-1],
        poses=joined(legs),
        length=sum(leg.length for leg in legs),
        cost=sum(leg.cost for leg in legs),
        goal_moved=any(leg.goal_moved for leg in legs),
        overhangs=any(leg.overhangs for leg in legs),
        stats=Stats(**totals),
    )


def _as_json(plan: Plan) -> dict[str, Any]:
    return asdict(plan) | {"poses": plan.poses.tolist()}

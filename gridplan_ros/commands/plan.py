"""`gridplan plan`"""

import json
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from gridplan_ros.commands.common import deliver, given, guide_files, tell
from gridplan_ros.csv_files import NamedQuery, read_queries
from gridplan_ros.errors import PlanningError
from gridplan_ros.files import check_outputs
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.parameters import Parameters
from gridplan_ros.plan import Plan, Stats, joined
from gridplan_ros.planner import Planner, validate
from gridplan_ros.warm_up import warm_up


def run(arguments: Namespace) -> None:
    """Plan one route, or each query of a file."""
    values = given(arguments)
    grid = GridMap.load(arguments.map)
    parameters = Parameters(**values)
    inputs = files_of(arguments.map) + guide_files([parameters.guide])
    queries = []
    if arguments.queries:
        queries = read_queries(arguments.queries)
        inputs.append(arguments.queries)
    check_outputs([arguments.plot, arguments.csv, arguments.html], inputs)
    validate(parameters, grid)
    warm_up(tell)
    planner = Planner(grid, **values)
    if queries:
        _plan_queries(planner, queries, arguments)
    else:
        _plan_route(planner, arguments)


def _plan_queries(planner: Planner, queries: list[NamedQuery], arguments: Namespace) -> None:
    from gridplan_ros.evaluation.batch import plan_batch

    title = f"{arguments.queries.name} on {arguments.map.name}"
    report = plan_batch(planner, queries, title, draw=bool(arguments.html))
    deliver(report, arguments)
    if failures := sum(result.error is not None for result in report.queries):
        raise PlanningError(f"{failures} of {len(queries)} queries have no path")


def _plan_route(planner: Planner, arguments: Namespace) -> None:
    legs = planner.plan_through(arguments.start, arguments.goals)
    plan = _whole(legs)
    summary = f"{plan.length:.2f} m, cost {plan.cost:.2f}, planned in {plan.stats.total_ms:.2f} ms"
    if arguments.plot:
        from gridplan_ros.evaluation.plots import plan_figure, save

        heat = None if legs[1:] else planner.heat_map(arguments.start, arguments.goals[0])
        save(plan_figure(planner.grid, heat, plan.poses, summary), arguments.plot)
    if arguments.json:
        about_legs = {"legs": [_as_json(leg) for leg in legs]} if legs[1:] else {}
        print(json.dumps(_as_json(plan) | about_legs))
        return
    print(f"{len(plan.poses)} poses, {summary}")
    for number, leg in enumerate(legs, 1):
        if leg.goal_moved:
            x, y, _ = leg.poses[-1]
            goal, part = (f"Goal {number}", "its leg") if legs[1:] else ("The goal", "the path")
            print(f"{goal} is blocked, so {part} ends at ({x:.3f}, {y:.3f}).")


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
        stats=Stats(**totals),
    )


def _as_json(plan: Plan) -> dict[str, Any]:
    return asdict(plan) | {"poses": plan.poses.tolist()}

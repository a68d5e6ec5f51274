"""`gridplan plan`"""

import json
from argparse import Namespace
from dataclasses import asdict

from gridplan_ros.commands.common import given, guide_files, tell
from gridplan_ros.files import check_outputs
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import Planner, validate
from gridplan_ros.warm_up import warm_up


def run(arguments: Namespace) -> None:
    """Plan, and print the path's figures or all of it."""
    values, grid = given(arguments), GridMap.load(arguments.map)
    parameters = Parameters(**values)
    check_outputs([arguments.plot], files_of(arguments.map) + guide_files([parameters.guide]))
    validate(parameters, grid)
    warm_up(tell)
    planner = Planner(grid, **values)
    plan = planner.plan(arguments.start, arguments.goal)
    summary = f"{plan.length:.2f} m, cost {plan.cost:.2f}, planned in {plan.stats.total_ms:.2f} ms"
    if arguments.plot:
        from gridplan_ros.evaluation.plots import plan_figure, save

        heat = planner.heat_map(arguments.start, arguments.goal)
        save(plan_figure(grid, heat, plan.poses, summary), arguments.plot)
    if arguments.json:
        print(json.dumps(asdict(plan) | {"poses": plan.poses.tolist()}))
        return
    print(f"{len(plan.poses)} poses, {summary}")
    if plan.goal_moved:
        print("The goal is blocked, so the path ends at ({:.3f}, {:.3f}).".format(*plan.poses[-1]))

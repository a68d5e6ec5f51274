"""`ros2 run gridplan_ros nav2_bench`"""

import argparse
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from gridplan_ros.base.signals import Stopped, stoppable
from gridplan_ros.base.yaml_files import read_yaml
from gridplan_ros.commands.common import tell
from gridplan_ros.errors import GridplanError, ParameterError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.nav2.parameters_file import MOST_VALUES
from gridplan_ros.parameters import Parameters as Vehicle
from gridplan_ros.reports.report import Report

from . import summary
from .course import Course
from .stack import Parameters, running_stack, section, stock_parameters
from .trials import Trials
from .vehicles import VehicleTrials, suit_the_vehicle, vehicle_blocks

PLANNERS = Path(__file__).with_name("planners.yaml")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nav2_bench",
        description="Compare planners on real Nav2. A count of 0 leaves that trial out.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("maps", type=Path, nargs="+", help="map_server YAML files")
    add("--planners", type=Path, default=PLANNERS, help="blocks by id; the second is the baseline")
    add("--footprint", help='corners, as "[[x, y], ...]", in place of the stock round robot')
    add(
        "--minimum-turning-radius",
        type=float,
        help="with --footprint: compare with Smac's planners for vehicles; 0 turns on the spot",
    )
    add("--allow-reverse", action="store_true", help="for such a vehicle")
    add("--lattice", type=Path, help="Smac Lattice's primitives for it, at the maps' resolution")
    add("--paths", type=_count, default=20, help="queries a map whose paths are measured")
    add("--queries", type=_count, default=25, help="timed queries a map")
    add("--seconds", type=_count, default=15, help="of each CPU measurement, on the first map")
    add("--drives", type=_count, default=2, help="a map, with each of the first two planners")
    add("--seed", type=_count, default=1, help="of the random queries")
    add("--json", action="store_true", help="print one JSON object, not tables")
    return parser


def _blocks_in(planners: Path) -> dict[str, Any]:
    blocks = read_yaml(planners, MOST_VALUES, typed=True)
    if not isinstance(blocks, dict) or len(blocks) < 2:
        raise ParameterError(f"{planners} must hold two or more planner blocks, each under its id")
    return blocks


def _parameters(blocks: dict[str, Any], footprint: str | None) -> Parameters:
    parameters = stock_parameters()
    # The server would log a warning, inside the timed request, for each plan that it finds slow.
    server = {"planner_plugins": list(blocks), "expected_planner_frequency": 0.01, **blocks}
    parameters["planner_server"] = {"ros__parameters": server}
    if footprint:
        for costmap in ("global_costmap", "local_costmap"):
            section(parameters, costmap)["footprint"] = footprint
    return parameters


def _outer_radius(parameters: Parameters) -> float:
    costmap = section(parameters, "global_costmap")
    if "footprint" not in costmap:
        return float(costmap["robot_radius"])
    try:
        return max(math.hypot(x, y) for x, y in yaml.safe_load(costmap["footprint"]))
    except (TypeError, ValueError):
        raise ParameterError(f"{costmap['footprint']} is not a list of [x, y] corners") from None


def _tables(
    map_name: str, trials: Trials, arguments: argparse.Namespace, is_first_map: bool
) -> Iterator[tuple[str, Sequence[Any]]]:
    pair = trials.planners[:2]
    baseline = pair[1]
    # At least one, so that no planner meets the map for the first time in a timed request.
    yield (
        "paths",
        summary.summarise_shapes(map_name, trials.shapes(max(arguments.paths, 1)), baseline),
    )
    if arguments.queries:
        times = trials.round_trips(arguments.queries)
        yield "round_trips", summary.summarise_round_trips(map_name, times, baseline)
    if arguments.seconds and is_first_map:
        yield "load", list(trials.loads(arguments.seconds))
    if arguments.drives:
        yield (
            "drives",
            summary.summarise_drives(map_name, list(trials.drives(pair, arguments.drives))),
        )


def _run_vehicle(arguments: argparse.Namespace) -> Report:
    vehicle = Vehicle(
        footprint=arguments.footprint,
        minimum_turning_radius=arguments.minimum_turning_radius,
        allow_reverse=arguments.allow_reverse,
    )
    if not vehicle.footprint:
        raise ParameterError("--minimum-turning-radius needs --footprint")
    parameters = _parameters(vehicle_blocks(vehicle, arguments.lattice), vehicle.footprint)
    suit_the_vehicle(parameters, vehicle)
    report = Report("A vehicle on real Nav2. Lengths are in metres.")
    for file in arguments.maps:
        course = Course(file.stem, GridMap.load(file), vehicle.inscribed_radius, arguments.seed)
        with running_stack() as stack:
            trials = VehicleTrials(stack, course, parameters, vehicle, arguments.seed)
            if arguments.queries:
                lines = trials.round_trips(arguments.queries)
                report.tables.setdefault("round_trips", []).extend(lines)
            if arguments.drives:
                report.tables.setdefault("drives", []).extend(trials.drives(arguments.drives))
        tell(f"{course.name}: measured")
    return report


def _run(arguments: argparse.Namespace) -> Report:
    if arguments.minimum_turning_radius is not None:
        return _run_vehicle(arguments)
    parameters = _parameters(_blocks_in(arguments.planners), arguments.footprint)
    radius = _outer_radius(parameters)
    courses = [
        Course(file.stem, GridMap.load(file), radius, arguments.seed) for file in arguments.maps
    ]
    report = Report("Planners on real Nav2. Lengths are in metres.")
    for course in courses:
        with running_stack() as stack:
            trials = Trials(stack, course, parameters)
            for name, lines in _tables(course.name, trials, arguments, course is courses[0]):
                tell(f"{course.name}: measured {name}")
                report.tables.setdefault(name, []).extend(lines)
    return report


def main(argv: Sequence[str] | None = None) -> int:
    """Run the benchmark and print its tables."""
    arguments = _parser().parse_args(argv)
    try:
        with stoppable():
            report = _run(arguments)
    except Stopped as stopped:
        return 128 + int(stopped.args[0])
    except (GridplanError, OSError, yaml.YAMLError) as error:
        tell(f"nav2_bench: error: {error}")
        return 1
    print(report.as_json() if arguments.json else report.as_text())
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""`gridplan bench`: choosing the suite, and delivering its report."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from gridplan_ros.base.outputs import check_outputs
from gridplan_ros.commands.common import deliver, given, guides, parameter_files, tell
from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.errors import GridplanError
from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import validate
from gridplan_ros.reports.guide_names import MAP_FOLDER
from gridplan_ros.reports.plots import save
from gridplan_ros.reports.records import Record, p99
from gridplan_ros.reports.report import Report

from .bench import bench, contenders
from .changes import time_changes
from .matrix import STATIONS, time_matrix
from .peer import PEER, is_installed, peer_answers
from .plots import trade_off_figure
from .unseen import bench_unseen
from .vehicles import bench_vehicles
from .workloads import Workload, load_workload, map_files

DEFAULT_WEIGHT = 1.5  # of weighted A*
DEFAULT_COUNTS = {"costs": STATIONS, "unseen": 10}  # where a suite needs fewer queries


@dataclass(frozen=True)
class Latency:
    """A line of the suite 'ros', in milliseconds."""

    guide: str
    map: str
    what: str
    samples: int
    median: float
    p99: float
    worst: float


def run(arguments: Namespace) -> None:
    """Run the suite, and deliver its report."""
    files = map_files(arguments.maps)
    values = given(arguments)
    names = guides(arguments)
    outputs = [arguments.csv, arguments.html, arguments.plot]
    check_outputs(outputs, files + parameter_files(arguments))
    planners = contenders(names, arguments.weights or [DEFAULT_WEIGHT])
    for changes in planners.values():
        if MAP_FOLDER not in changes["guide"]:
            validate(Parameters(**values | changes), None)
    if arguments.suite != "plans" and (arguments.plot or arguments.any_length):
        raise GridplanError("--plot and --any-length belong to the suite 'plans'")
    if arguments.suite == "ros" and not is_installed("rclpy"):
        raise GridplanError("the suite 'ros' needs rclpy: source a ROS install first")
    if values.get("allow_partial"):
        raise GridplanError("--allow-partial does not apply: a benchmark judges whole paths")
    is_vehicle = Parameters(**values).is_vehicle
    if is_vehicle and (arguments.suite != "plans" or arguments.plot):
        raise GridplanError(
            "a footprint or a turning radius has only the suite 'plans', with no --plot"
        )
    warm_up(tell, is_vehicle)

    def loads() -> Iterator[Workload]:
        count = arguments.queries or DEFAULT_COUNTS.get(arguments.suite)
        long = not arguments.any_length
        for file in files:
            load = load_workload(file, values, count, arguments.seed, long)
            check_outputs(outputs, load.files)
            yield load

    if is_vehicle:
        report = bench_vehicles(loads(), names, arguments.seed)
    elif arguments.suite == "plans":
        report = bench(loads(), planners, draw=bool(arguments.html))
    elif arguments.suite == "unseen":
        report = bench_unseen(loads(), names)
    else:
        rows: list[Record]
        runs = ((load, guide) for load in loads() for guide in load.guides(names))
        if arguments.suite == "changes":
            rows = [time_changes(load, guide) for load, guide in runs]
        elif arguments.suite == "costs":
            rows = [time_matrix(load, guide) for load, guide in runs]
        else:
            rows = [row for load, guide in runs for row in _over_dds(load, guide)]
        report = Report("Benchmark, in milliseconds", tables={arguments.suite: rows}, queries=rows)
    if arguments.plot:
        save(trade_off_figure(report.tables["overall"]), arguments.plot)
    deliver(report, arguments)


def _over_dds(load: Workload, guide: str) -> list[Latency]:
    from .timing import time_topics

    parameters = asdict(load.parameters) | {"guide": guide}
    samples = {
        f"{PEER}: search alone": [answer.time_ms for answer in peer_answers(load)],
        "topics: goal to Path": time_topics(load.grid, load.ends.tolist(), parameters),
    }
    return [
        Latency(guide, load.name, what, len(ms), float(np.median(ms)), p99(np.array(ms)), max(ms))
        for what, ms in samples.items()
        if ms
    ]

"""`gridplan bench`"""

import importlib.util
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from gridplan_ros.commands.common import deliver, given, guide_files, guides, tell
from gridplan_ros.errors import GridplanError
from gridplan_ros.evaluation.bench import MAP_FOLDER, PEER, bench, contenders, peer_rows
from gridplan_ros.evaluation.changes import time_changes
from gridplan_ros.evaluation.metrics import Row
from gridplan_ros.evaluation.plots import save, trade_off_figure
from gridplan_ros.evaluation.report import Report
from gridplan_ros.evaluation.workloads import Workload, map_files, workloads
from gridplan_ros.files import check_outputs
from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import validate
from gridplan_ros.warm_up import warm_up


def run(arguments: Namespace) -> None:
    """Run the suite, and deliver its report."""
    files, values, names = map_files(arguments.maps), given(arguments), guides(arguments)
    outputs = [arguments.csv, arguments.html, arguments.plot]
    check_outputs(outputs, files + guide_files(names))
    planners = contenders(names, arguments.weights or [1.5])
    for changes in planners.values():
        if MAP_FOLDER not in changes["guide"]:
            validate(replace(Parameters(), **changes), None)
    if arguments.suite != "plans" and (arguments.plot or arguments.any_length):
        raise GridplanError("--plot and --any-length belong to the suite 'plans'")
    if arguments.suite == "ros" and not importlib.util.find_spec("rclpy"):
        raise GridplanError("the suite 'ros' needs rclpy: source a ROS install first")
    warm_up(tell)

    def loads() -> Iterator[Workload]:
        for load in workloads(
            files, values, arguments.queries, arguments.seed, not arguments.any_length
        ):
            check_outputs(outputs, load.files)
            yield load

    if arguments.suite == "plans":
        report = bench(loads(), planners, draw=bool(arguments.html))
    else:
        rows_of = _over_dds if arguments.suite == "ros" else lambda *both: [time_changes(*both)]
        rows = [{"guide": g} | row for load in loads() for g in names for row in rows_of(load, g)]
        report = Report("Benchmark, in milliseconds", tables={arguments.suite: rows}, queries=rows)
    if arguments.plot:
        save(trade_off_figure(report.tables["overall"]), arguments.plot)
    deliver(report, arguments)


def _over_dds(load: Workload, guide: str) -> Iterator[Row]:
    from gridplan_ros.evaluation.timing import time_topics

    grid, queries = load.oracle.grid, load.ends.tolist()
    samples = {f"{PEER}: search alone": [row["time_ms"] for row in peer_rows(load)]}
    samples |= time_topics(grid, queries, asdict(load.parameters) | {"guide": guide})
    for name, times in samples.items():
        if times:
            figures = zip(
                ("median", "p99", "worst"),
                np.percentile(times, (50, 99, 100)).tolist(),
                strict=True,
            )
            yield {"map": load.name, "what": name, "samples": len(times), **dict(figures)}

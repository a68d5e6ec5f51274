"""`gridplan bench`"""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from gridplan_ros.commands.common import deliver, given, guide_files, guides, tell
from gridplan_ros.evaluation.bench import bench, contenders
from gridplan_ros.evaluation.plots import save, trade_off_figure
from gridplan_ros.evaluation.workloads import Workload, map_files, workloads
from gridplan_ros.files import check_outputs
from gridplan_ros.planning.parameters import Parameters
from gridplan_ros.planning.planner import vet
from gridplan_ros.planning.warm_up import warm_up


def run(arguments: Namespace) -> None:
    """Benchmark, and deliver the report."""
    files, values = map_files(arguments.maps), given(arguments)
    outputs = [arguments.csv, arguments.html, arguments.plot]
    check_outputs(outputs, files + guide_files(guides(arguments)))
    planners = contenders(guides(arguments), arguments.weights or [1.5])
    for changes in planners.values():
        vet(replace(Parameters(), **changes), None)
    warm_up(tell)

    def loads() -> Iterator[Workload]:
        for load in workloads(
            files, values, arguments.queries, arguments.seed, not arguments.any_length
        ):
            check_outputs(outputs, load.files)
            yield load

    report = bench(loads(), planners, draw=bool(arguments.html))
    if arguments.plot:
        save(trade_off_figure(report.tables["overall"]), arguments.plot)
    deliver(report, arguments)

"""`gridplan replay`"""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from gridplan_ros.bags.reader import storage_files
from gridplan_ros.base.outputs import check_outputs
from gridplan_ros.commands.common import deliver, given, guides, parameter_files, tell
from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.parameters import Parameters
from gridplan_ros.replay import ReplayOptions, replay
from gridplan_ros.replay.results import Thresholds
from gridplan_ros.world.parameters import FrameParameters

THRESHOLD_MISSED = 3  # the exit code


def run(arguments: Namespace) -> int:
    """Replay, deliver the report, and judge it against the thresholds."""
    files = storage_files(arguments.bag)
    inputs = [*files, files[0].parent / "metadata.yaml", *parameter_files(arguments)]
    grid = None
    if arguments.map:
        grid = GridMap.load(arguments.map)
        inputs += files_of(arguments.map)
    if isinstance(arguments.queries, Path):
        inputs.append(arguments.queries)
    check_outputs([arguments.csv, arguments.html, arguments.bag_out], inputs)
    if arguments.bag_out and arguments.bag_out.exists():
        raise GridplanError(f"will not write {arguments.bag_out}: it exists")
    values = vars(arguments)
    options = ReplayOptions(
        guides=guides(arguments),
        parameters=given(arguments),
        frames=FrameParameters(**given(arguments, FrameParameters)),
        picks={
            k.removesuffix("_topic"): v for k, v in values.items() if k.endswith("_topic") and v
        },
        grid=grid,
        span=(arguments.start_offset, arguments.start_offset + arguments.duration),
        queries=arguments.queries,
        seed=arguments.seed,
        bag_out=arguments.bag_out,
        draw=bool(arguments.html),
    )
    warm_up(tell, vehicles=Parameters(**options.parameters).is_vehicle)
    report = replay(arguments.bag, options)
    deliver(report, arguments)
    thresholds = Thresholds(**{limit.name: values[limit.name] for limit in fields(Thresholds)})
    if missed := thresholds.missed(report.queries):
        tell(f"gridplan replay: {'; '.join(missed)}")
    return THRESHOLD_MISSED if missed else 0

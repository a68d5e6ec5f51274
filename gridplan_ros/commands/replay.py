"""`gridplan replay`"""

import sys
from argparse import Namespace

from gridplan_ros.bags.reader import storage_files
from gridplan_ros.commands.common import deliver, given, guide_files, guides, tell
from gridplan_ros.errors import GridplanError
from gridplan_ros.evaluation.replay import ReplayOptions, broken_thresholds, replay
from gridplan_ros.files import check_outputs
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.robot.parameters import FrameParameters
from gridplan_ros.warm_up import warm_up

THRESHOLDS = ("min_success", "max_cost_ratio", "min_clearance", "max_time_ms")
THRESHOLD_MISSED = 3


def run(arguments: Namespace) -> int:
    """Replay, deliver the report, and judge it against the thresholds."""
    files, grid = storage_files(arguments.bag), arguments.map and GridMap.load(arguments.map)
    inputs = [*files, files[0].parent / "metadata.yaml", *guide_files(guides(arguments))]
    inputs += files_of(arguments.map) if grid else []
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
        bag_out=arguments.bag_out,
        draw=bool(arguments.html),
    )
    warm_up(tell)
    report = replay(arguments.bag, options)
    deliver(report, arguments)
    missed = broken_thresholds(report, {name: values[name] for name in THRESHOLDS})
    if missed:
        print(f"gridplan replay: {'; '.join(missed)}", file=sys.stderr)
    return THRESHOLD_MISSED if missed else 0

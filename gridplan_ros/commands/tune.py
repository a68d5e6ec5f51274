"""`gridplan tune`"""

from argparse import Namespace

from gridplan_ros.commands.common import given, parameter_files, tell
from gridplan_ros.evaluation.tuning import compare
from gridplan_ros.files import check_outputs
from gridplan_ros.guide.model import SHIPPED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.warm_up import warm_up
from gridplan_training.guides.tune import tune


def run(arguments: Namespace) -> None:
    """Tune, then compare the result with the generic guide and with none."""
    values = given(arguments)
    grid = GridMap.load(arguments.map)
    check_outputs(
        [arguments.output],
        [*files_of(arguments.map), *SHIPPED.values(), *parameter_files(arguments)],
    )
    warm_up(tell)
    tune(grid, values, arguments.output, arguments.steps, arguments.workers)
    print(f"Wrote {arguments.output}\n\n{compare(grid, values, arguments.output).as_text()}")

"""`gridplan tune`"""

from argparse import Namespace
from pathlib import Path

from gridplan_benchmarks.guide_scores import Site
from gridplan_benchmarks.tuning import compare
from gridplan_benchmarks.vehicle_tuning import compared
from gridplan_ros.bags.events import first_map
from gridplan_ros.bags.reader import is_bag, storage_files
from gridplan_ros.base.outputs import check_outputs
from gridplan_ros.commands.common import given, parameter_files, tell
from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.guide.model import FOR_VEHICLES, SHIPPED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.parameters import Parameters
from gridplan_training.guides.tune import tune as tune_for_round_robot
from gridplan_training.vehicles.tune import tune as tune_for_vehicle


def run(arguments: Namespace) -> None:
    """Tune one guide on all the sites, then compare it with the other guides on each."""
    values = given(arguments)
    paths = list(dict.fromkeys(arguments.maps))
    sites = [Site(str(path), _grid_in(path), values) for path in paths]
    inputs = [file for path in paths for file in _files_in(path)]
    inputs += [*SHIPPED.values(), *FOR_VEHICLES.values(), *parameter_files(arguments)]
    check_outputs([arguments.output], inputs)
    is_vehicle = Parameters(**values).is_vehicle
    warm_up(tell, vehicles=is_vehicle)
    tune = tune_for_vehicle if is_vehicle else tune_for_round_robot
    tune(sites, arguments.output, arguments.steps, arguments.workers)
    print(f"Wrote {arguments.output}")
    for site in sites:
        guide = arguments.output
        print(f"\n{compared(site, guide) if is_vehicle else compare(site, guide).as_text()}")


def _grid_in(path: Path) -> GridMap:
    return first_map(path)[0] if is_bag(path) else GridMap.load(path)


def _files_in(path: Path) -> list[Path]:
    if not is_bag(path):
        return files_of(path)
    files = storage_files(path)
    return [*files, files[0].parent / "metadata.yaml"]

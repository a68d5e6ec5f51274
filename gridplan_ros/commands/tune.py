"""`gridplan tune`"""

from argparse import Namespace
from pathlib import Path

from gridplan_ros.bags.events import first_map
from gridplan_ros.bags.reader import is_bag, storage_files
from gridplan_ros.commands.common import given, parameter_files, tell
from gridplan_ros.evaluation.guide_scores import Site
from gridplan_ros.evaluation.tuning import compare
from gridplan_ros.files import check_outputs
from gridplan_ros.guide.model import SHIPPED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.warm_up import warm_up
from gridplan_training.guides.tune import tune


def run(arguments: Namespace) -> None:
    """Tune one guide on all the sites, then compare it with the other guides on each."""
    values = given(arguments)
    paths = list(dict.fromkeys(arguments.maps))
    sites = [Site(str(path), _grid_in(path), values) for path in paths]
    inputs = [file for path in paths for file in _files_in(path)]
    check_outputs([arguments.output], [*inputs, *SHIPPED.values(), *parameter_files(arguments)])
    warm_up(tell)
    tune(sites, arguments.output, arguments.steps, arguments.workers)
    print(f"Wrote {arguments.output}")
    for site in sites:
        print(f"\n{compare(site, arguments.output).as_text()}")


def _grid_in(path: Path) -> GridMap:
    return first_map(path)[0] if is_bag(path) else GridMap.load(path)


def _files_in(path: Path) -> list[Path]:
    if not is_bag(path):
        return files_of(path)
    files = storage_files(path)
    return [*files, files[0].parent / "metadata.yaml"]

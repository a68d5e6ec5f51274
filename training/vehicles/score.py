"""The vehicles' guides against the planners that have no network, at equal mean cost.

python -m gridplan_training.vehicles.score MAPS... [--guides NAME...] [--queries N] [--seed N]
"""

import argparse
import tempfile
from pathlib import Path

from tabulate import tabulate

from gridplan_benchmarks.guide_scores import Site
from gridplan_benchmarks.vehicle_scores import Runs, VehicleTrial, gains, score_of
from gridplan_benchmarks.workloads import map_files
from gridplan_ros import GridMap
from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.errors import MapError
from gridplan_ros.guide.model import FOR_VEHICLES
from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.records import as_row
from gridplan_ros.search.lattice.channels import CHANNELS
from gridplan_ros.search.lattice.edges import EDGES
from gridplan_ros.search.lattice.learned import metadata

from ..export import export_zeros
from .experiments import UNET_SIZE
from .worlds import Values, box

ROBOTS: dict[str, Values] = {
    "tugger": {
        "footprint": box(1.2, 0.4, 0.8),
        "minimum_turning_radius": 1.2,
        "allow_reverse": True,
    },
    "small": {
        "footprint": box(0.75, 0.2, 0.6),
        "minimum_turning_radius": 0.8,
        "allow_reverse": True,
    },
    "car": {"footprint": box(0.7, 0.2, 0.5), "minimum_turning_radius": 0.8},
    "cart": {"footprint": box(0.45, 0.45, 0.6)},
}

# The controls and their weights. A file of zeros is the formula, searched as a network is: with a
# second look only after a gross detour.
CONTROLS = {"formula": (1.0, 1.05, 1.1, 1.15, 1.2), "zeros": (0.95, 1.0, 1.05)}

Results = dict[tuple[str, float], list[Runs]]  # by guide and weight


def _tables(results: Results) -> str:
    scores = [score_of(guide, weight, runs) for (guide, weight), runs in results.items()]
    gained = [
        {"gain of": score.planner, "over": control}
        | gains(score, [other for other in scores if other.planner == control])
        for score in scores
        if score.planner not in CONTROLS
        for control in CONTROLS
    ]
    return "\n\n".join(
        tabulate(rows, "keys", "github", floatfmt=digits)
        for rows, digits in (([as_row(score) for score in scores], ".5g"), (gained, ".2f"))
    )


def main() -> None:
    """Print the tables for each robot, and for all together."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", type=Path, nargs="+")
    parser.add_argument("--guides", nargs="+", default=list(FOR_VEHICLES))
    parser.add_argument("--robots", nargs="+", choices=ROBOTS, default=list(ROBOTS))
    parser.add_argument("--queries", type=int, default=30, help="for each robot on each map")
    parser.add_argument("--seed", type=int, default=13)
    arguments = parser.parse_args()
    warm_up(print, vehicles=True)
    with tempfile.TemporaryDirectory() as scratch:
        zeros = Path(scratch, "zeros.onnx")
        export_zeros((CHANNELS, EDGES), UNET_SIZE, zeros, metadata(UNET_SIZE))
        _score(arguments, zeros)


def _score(arguments: argparse.Namespace, zeros: Path) -> None:
    planners = [(name, weight) for name, weights in CONTROLS.items() for weight in weights]
    planners += [(guide, Parameters.guide_weight) for guide in arguments.guides]
    results: dict[str, Results] = {}
    for file in map_files(arguments.maps):
        grid = GridMap.load(file)
        for robot in arguments.robots:
            site = Site(f"{file}, {robot}", grid, ROBOTS[robot])
            try:
                trial = VehicleTrial(site, arguments.queries, arguments.seed)
            except MapError as error:
                print(f"Left out {site.name}: {error}")
                continue
            print(f"{site.name}: {len(trial.queries)} queries", flush=True)
            for guide, weight in planners if trial.queries else ():
                runs = trial.run(guide=zeros if guide == "zeros" else guide, guide_weight=weight)
                for group in (robot, "all"):
                    results.setdefault(group, {}).setdefault((guide, weight), []).append(runs)
    for group, of_group in sorted(results.items()):
        count = sum(len(runs.cost) for runs in of_group[planners[0]])
        print(f"\n{group}: {count} queries\n\n{_tables(of_group)}")


if __name__ == "__main__":
    main()

"""The shipped guides against the planners that have no network, at equal mean cost.

python -m gridplan_training.guides.score MAPS... [--plot FILE] [--queries N] [--seed N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter
from tabulate import tabulate

from gridplan_ros.evaluation.guide_scores import (
    GuideScore,
    Site,
    Trial,
    gain_at_equal_cost,
    over_sites,
)
from gridplan_ros.evaluation.records import as_row
from gridplan_ros.evaluation.workloads import load_workload, map_files
from gridplan_ros.guide.model import SHIPPED, TILE_SIZES
from gridplan_ros.guide.wavefront import WORST_DETOUR
from gridplan_ros.parameters import Parameters

from .drills import needs_a_guide
from .hand_set import Constant, hand_set, write_guide

WEIGHTS = sorted({0.95, 1.0, 1.05, 1.1, 1.15, 1.25, Parameters.guide_weight})
Curves = dict[str, list[GuideScore]]  # each planner's scores, by weight


def _curve(trials: list[Trial], name: str, guide: Path, rate: float = 1.0) -> list[GuideScore]:
    """`rate` is how dear the guide takes open ground to be."""
    return [
        over_sites([trial.score(name, guide=guide, guide_weight=w / rate) for trial in trials])
        for w in WEIGHTS
    ]


def _controls(trials: list[Trial], size: int) -> Curves:
    """The formula and the file of zeros, on tiles of this size."""
    kinds = {
        f"formula, {size}": (hand_set(), 1.0),
        f"zeros, {size}": (Constant(0.0), WORST_DETOUR),
    }
    with tempfile.TemporaryDirectory() as scratch:
        return {
            name: _curve(trials, name, write_guide(guide, size, Path(scratch, name)), rate)
            for name, (guide, rate) in kinds.items()
        }


def _table(curves: Curves, controls: dict[int, list[GuideScore]]) -> str:
    rows = [
        as_row(score)
        | {f"gain over {size}": gain_at_equal_cost(score, of) for size, of in controls.items()}
        for curve in curves.values()
        for score in curve
    ]
    return str(tabulate(rows, "keys", "github", floatfmt=".5g"))


def _figure(curves: Curves) -> Figure:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        costs = 100 * (np.array([score.cost_mean for score in curve]) - 1)
        style = "o-" if name in SHIPPED or len(curve) == 1 else ".:"
        axes.plot(costs, [score.expansions for score in curve], style, label=name)
    axes.set(xlabel="mean cost above the unguided path's, %", ylabel="regions expanded")
    axes.set_yscale("log", subs=[2, 3, 5])
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_minor_formatter(ScalarFormatter())
    axes.legend()
    return figure


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--queries", type=int, default=100)
    parser.add_argument("--seed", type=int, default=13)
    arguments = parser.parse_args()
    trials = []
    for file in map_files(arguments.maps):
        load = load_workload(file, {}, arguments.queries, arguments.seed, long=True)
        site = Site(load.name, load.grid, {})
        if needs_a_guide(site.planner(guide="none").search_map):
            trials.append(Trial(site, load.ends.tolist()))
        else:
            print(f"Left out {load.name}, which is too small for the planner to ask a guide.")
    if not trials:
        parser.error("none of the maps is large enough")
    unguided = over_sites([trial.unguided for trial in trials])
    curves: Curves = {"unguided": [unguided]}
    controls = {}
    for size in TILE_SIZES:
        of_size = _controls(trials, size)
        controls[size] = [unguided, *(score for curve in of_size.values() for score in curve)]
        curves |= of_size
    curves |= {name: _curve(trials, name, file) for name, file in SHIPPED.items()}
    curves["exact"] = [over_sites([trial.score("exact", guide="exact") for trial in trials])]
    print(_table(curves, controls))
    if arguments.plot:
        _figure(curves).savefig(arguments.plot, dpi=110)


if __name__ == "__main__":
    main()

"""The shipped guides against the planners that have no network, at equal mean cost.

python -m gridplan_training.guides.score MAPS... [--plot FILE] [--queries N] [--seed N]
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter
from tabulate import tabulate

from gridplan_benchmarks.guide_scores import (
    GuideScore,
    Site,
    Trial,
    gain_at_equal_cost,
    over_sites,
)
from gridplan_benchmarks.workloads import load_workload, map_files
from gridplan_ros.guide.model import SHIPPED, TILE_SIZES, Guide
from gridplan_ros.guide.tile import WORST_DETOUR
from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.records import as_row

from .drills import needs_a_guide
from .hand_set import write_formula, write_zeros

WEIGHTS = sorted({0.95, 0.975, 1, 1.025, 1.075, 1.1, 1.15, 1.2, 1.3, Parameters.guide_weight})
RESAMPLES = 400
Curves = dict[str, list[GuideScore]]  # each planner's scores over all the maps, by weight
ByMap = dict[str, list[list[GuideScore]]]  # each planner's scores, by weight and map


def _curve(
    trials: list[Trial], name: str, guide: Path, rate: float = 1.0
) -> list[list[GuideScore]]:
    """`rate` is how dear the guide takes open ground to be."""
    return [
        [trial.score(name, guide=guide, guide_weight=w / rate) for trial in trials] for w in WEIGHTS
    ]


def _controls(trials: list[Trial], size: int) -> ByMap:
    """The formula and the file of zeros, on tiles of this size."""
    kinds = {
        f"formula, {size}": (write_formula, 1.0),
        f"zeros, {size}": (write_zeros, WORST_DETOUR),
    }
    with tempfile.TemporaryDirectory() as scratch:
        return {
            name: _curve(trials, name, write(size, Path(scratch, name)), rate)
            for name, (write, rate) in kinds.items()
        }


def _over(maps: Sequence[int], by_map: ByMap) -> Curves:
    return {
        name: [over_sites([scores[k] for k in maps]) for scores in curve]
        for name, curve in by_map.items()
    }


def _controls_in(curves: Curves, size: int) -> list[GuideScore]:
    return [*curves["unguided"], *curves[f"formula, {size}"], *curves[f"zeros, {size}"]]


def _spread(by_map: ByMap, count: int, name: str) -> str:
    """How far a network's gain at the default weight depends on which maps were drawn."""
    size = Guide(name).size
    default = WEIGHTS.index(Parameters.guide_weight)
    gains = []
    for maps in np.random.default_rng(0).integers(count, size=(RESAMPLES, count)).tolist():
        curves = _over(maps, by_map)
        gains.append(gain_at_equal_cost(curves[name][default], _controls_in(curves, size)))
    low, high = np.percentile(gains, [5, 95])
    return f"{name}: with the maps resampled, nine gains in ten are from {low:.2f} to {high:.2f}."


def _table(curves: Curves) -> str:
    controls = {size: _controls_in(curves, size) for size in TILE_SIZES}
    rows = [
        as_row(score)
        | {f"gain over {size}": gain_at_equal_cost(score, of) for size, of in controls.items()}
        for curve in curves.values()
        for score in curve
    ]
    return str(tabulate(rows, "keys", "github", floatfmt=".6g"))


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
    parser.add_argument("--queries", type=int, default=200)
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
    by_map: ByMap = {"unguided": [[trial.unguided for trial in trials]]}
    for size in TILE_SIZES:
        by_map |= _controls(trials, size)
    by_map |= {name: _curve(trials, name, file) for name, file in SHIPPED.items()}
    by_map["exact"] = [[trial.score("exact", guide="exact") for trial in trials]]
    curves = _over(range(len(trials)), by_map)
    print(_table(curves))
    for name in SHIPPED:
        print(_spread(by_map, len(trials), name))
    if arguments.plot:
        _figure(curves).savefig(arguments.plot, dpi=110)


if __name__ == "__main__":
    main()

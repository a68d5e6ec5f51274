"""How far a tuned guide may overstate the cost-to-go, which narrows the search, on its own site."""

from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn
from tqdm import tqdm

from gridplan_ros.evaluation.tuning import site_queries
from gridplan_ros.evaluation.workloads import LONG
from gridplan_ros.guide.wavefront import LEAST_EASE
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.planner import Planner

FACTORS = (1.0, 1.04, 1.08, 1.12, 1.16)
WORST, MEAN_RISE = 1.08, 0.002  # of a path's cost over the unguided one's
MOST_QUERIES, QUERIES_TIMES_REGIONS = 1000, 50_000_000  # of each kind


class Bolder(nn.Module):
    """Makes each of a guide's steps dearer by a factor."""

    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, ease: Tensor) -> Tensor:
        return (ease + LEAST_EASE) / self.factor - LEAST_EASE


def boldest(grid: GridMap, values: dict[str, Any], guide: Path) -> float:
    """The largest of FACTORS at which paths of any length stay about as good as they were."""
    plain, rng = Planner(grid, **values, guide="none"), np.random.default_rng(2)
    count = min(MOST_QUERIES, 20 + QUERIES_TIMES_REGIONS // len(plain.search_map.regions.mask))
    queries = site_queries(plain, count, rng, LONG) + site_queries(plain, count, rng, 0.02)
    costs = np.array([plain.plan(*ends).cost for ends in queries])

    def ratios(factor: float) -> Any:
        bolder = {"guide_weight": min(factor * plain.parameters.guide_weight, 100), "guide": guide}
        planner = Planner(grid, **values | bolder)
        return np.array([planner.plan(*ends).cost for ends in queries]) / costs

    best, before = FACTORS[0], ratios(FACTORS[0])
    for factor in tqdm(FACTORS[1:], "weighing", leave=False):
        after = ratios(factor)
        if after.max() > max(WORST, before.max()) or after.mean() > before.mean() + MEAN_RISE:
            break
        best = factor
    return best

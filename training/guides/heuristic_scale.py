"""The heuristic scale: how far a tuned guide may overstate the cost-to-go on its own site.

A higher scale narrows the search, and risks costlier paths.
"""

from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from gridplan_ros.evaluation.tuning import cost_ratios, plan_all
from gridplan_ros.evaluation.workloads import LONG, site_queries
from gridplan_ros.guide.wavefront import LEAST_EASE
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.planner import Planner

SCALES = (1.0, 1.04, 1.08, 1.12, 1.16)
WORST_COST_RATIO = 1.08  # a path's cost divided by the unguided one's
MOST_MEAN_RISE = 0.002  # of that ratio
MOST_GUIDE_WEIGHT = 100  # the parameter's limit
SHORT = 0.02  # like LONG, a share of the site's extent

# There are this many long queries and this many short ones. A larger site gets fewer.
FEWEST_QUERIES = 20
MOST_QUERIES = 1000
QUERIES_TIMES_REGIONS = 50_000_000


class HeuristicScale(nn.Module):
    """Multiplies the cost of each of a guide's steps."""

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = scale

    def forward(self, ease: Tensor) -> Tensor:
        return (ease + LEAST_EASE) / self.scale - LEAST_EASE


def largest_heuristic_scale(grid: GridMap, values: dict[str, Any], guide: Path) -> float:
    """The largest of SCALES at which paths of any length stay about as good as they were."""
    unguided = Planner(grid, **values, guide="none")
    rng = np.random.default_rng(2)
    regions = len(unguided.search_map.regions.mask)
    count = min(MOST_QUERIES, FEWEST_QUERIES + QUERIES_TIMES_REGIONS // regions)
    queries = site_queries(unguided, count, rng, LONG) + site_queries(unguided, count, rng, SHORT)
    baseline = plan_all(unguided, queries, "unguided")

    def ratios(scale: float) -> Any:
        weight = min(scale * unguided.parameters.guide_weight, MOST_GUIDE_WEIGHT)
        planner = Planner(grid, **values | {"guide_weight": weight, "guide": guide})
        return cost_ratios(plan_all(planner, queries, f"heuristic scale {scale:g}"), baseline)

    best = SCALES[0]
    unscaled = ratios(best)
    for scale in SCALES[1:]:
        scaled = ratios(scale)
        if scaled.max() > max(WORST_COST_RATIO, unscaled.max()):
            break
        if scaled.mean() > unscaled.mean() + MOST_MEAN_RISE:
            break
        best = scale
    return best

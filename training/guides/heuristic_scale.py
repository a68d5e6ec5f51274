"""The heuristic scale: how far a tuned guide may overstate the cost-to-go on its own sites.

A higher scale narrows the search, and risks costlier paths.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gridplan_benchmarks.guide_scores import Site, Trial
from gridplan_benchmarks.workloads import site_queries
from gridplan_ros.reports.sampling import LONG

SCALES = (1.04, 1.08, 1.12, 1.16, 1.2, 1.24)
WORST_COST_RATIO = 1.08  # a path's cost divided by the unguided one's
MOST_MEAN_RISE = 0.001  # of that ratio, over the generic guide's
SHORT = 0.02  # like LONG, a share of the site's extent

# There are this many long queries and this many short ones. A larger site gets fewer.
FEWEST_QUERIES = 20
MOST_QUERIES = 400
QUERIES_TIMES_REGIONS = 50_000_000


def best_scale(sites: Sequence[Site], guides: Sequence[Path]) -> float:
    """The highest at which paths are about as good as generic ones. `guides` are at SCALES."""
    return SCALES[min(_boldest_on(site, guides) for site in sites)]


def _boldest_on(site: Site, guides: Sequence[Path]) -> int:
    planner = site.planner(guide="none")
    rng = np.random.default_rng(2)
    regions = len(planner.search_map.regions.mask)
    count = min(MOST_QUERIES, FEWEST_QUERIES + QUERIES_TIMES_REGIONS // regions)
    queries = site_queries(planner, count, rng, LONG) + site_queries(planner, count, rng, SHORT)
    trial = Trial(site, queries)
    generic = trial.score("generic", guide="attention_unet")
    for k in range(1, len(guides)):
        scaled = trial.score(f"heuristic scale {SCALES[k]:g}", guide=guides[k])
        too_costly = scaled.cost_mean > generic.cost_mean + MOST_MEAN_RISE
        if too_costly or scaled.cost_worst > max(WORST_COST_RATIO, generic.cost_worst):
            return k - 1
    return len(guides) - 1

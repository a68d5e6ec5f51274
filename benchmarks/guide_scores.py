"""Guides on the same queries, and their search effort at equal path cost.

Any guide expands fewer regions at a higher `guide_weight`, and pays with costlier paths. Two guides
are therefore compared where their mean costs are equal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import PlanningError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.paths.plan import Plan
from gridplan_ros.planner import Planner
from gridplan_ros.reports.loop import time_queries
from gridplan_ros.reports.records import geometric_mean


@dataclass(frozen=True)
class Site:
    """A map with the robot that drives on it."""

    name: str
    grid: GridMap
    values: dict[str, Any]  # the planner's parameters, which describe the robot

    def planner(self, **changes: Any) -> Planner:
        """A new planner for the site."""
        return Planner(self.grid, **self.values | changes)


@dataclass(frozen=True)
class GuideScore:
    """Means over queries. Each cost is divided by that of the unguided path."""

    planner: str
    guide_weight: float
    expansions: float
    floor: float  # the regions on the route, which every search expands
    cost_mean: float
    cost_worst: float
    median_ms: float
    p95_ms: float


class Trial:
    """Queries on one site, which are known to have paths."""

    def __init__(self, site: Site, queries: Sequence[Any]) -> None:
        self._site = site
        self._queries = queries
        planner = site.planner(guide="none")
        plans = self._plans(planner, "unguided")
        self._unguided_costs = _costs(plans)
        self.unguided = self._summary("unguided", 0.0, plans)

    def score(self, name: str, **changes: Any) -> GuideScore:
        """Plan the queries with these changes to the site's parameters."""
        planner = self._site.planner(**changes)
        return self._summary(name, planner.parameters.guide_weight, self._plans(planner, name))

    def _plans(self, planner: Planner, name: str) -> list[Plan]:
        label = f"{self._site.name}: {name}"
        plans = []
        for run in time_queries(planner.plan, self._queries, label):
            if run.value is None:
                raise PlanningError(f"{label}: a query that has a path failed: {run.error}")
            plans.append(run.value)
        return plans

    def _summary(self, name: str, weight: float, plans: Sequence[Plan]) -> GuideScore:
        costs = _costs(plans) / self._unguided_costs
        times = [plan.stats.total_ms for plan in plans]
        return GuideScore(
            planner=name,
            guide_weight=weight,
            expansions=max(float(np.mean([plan.stats.route_expansions for plan in plans])), 1),
            floor=max(float(np.mean([plan.stats.route_regions for plan in plans])), 1),
            cost_mean=float(costs.mean()),
            cost_worst=float(costs.max()),
            median_ms=float(np.median(times)),
            p95_ms=float(np.percentile(times, 95)),
        )


def _costs(plans: Sequence[Plan]) -> NDArray[np.float64]:
    return np.array([plan.cost for plan in plans])


def over_sites(scores: Sequence[GuideScore]) -> GuideScore:
    """One planner's geometric means over several sites, with the worst cost on any."""

    def mean(field: str) -> float:
        return geometric_mean(np.array([getattr(score, field) for score in scores]))

    return GuideScore(
        planner=scores[0].planner,
        guide_weight=scores[0].guide_weight,
        expansions=mean("expansions"),
        floor=mean("floor"),
        cost_mean=mean("cost_mean"),
        cost_worst=max(score.cost_worst for score in scores),
        median_ms=mean("median_ms"),
        p95_ms=mean("p95_ms"),
    )


def gain_at_equal_cost(score: GuideScore, controls: Sequence[GuideScore]) -> float:
    """How many times more regions the controls expand at best, for a mean cost that is no higher.

    A cheaper and a costlier control may be blended, on a logarithmic scale. A blend of distant
    weights is worse than a weight between them, so give close ones. If all controls are costlier,
    the cheapest one counts.
    """
    cost = max(score.cost_mean, min(control.cost_mean for control in controls))
    cheaper = [control for control in controls if control.cost_mean <= cost]
    costlier = [control for control in controls if control.cost_mean > cost]
    expansions = [control.expansions for control in cheaper]
    for low, high in product(cheaper, costlier):
        share = (cost - low.cost_mean) / (high.cost_mean - low.cost_mean)
        expansions.append(low.expansions ** (1 - share) * high.expansions**share)
    return min(expansions) / score.expansions

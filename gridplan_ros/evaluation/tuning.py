"""Whether a tuned guide beats the generic one on its site."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gridplan_ros.errors import PlanningError
from gridplan_ros.evaluation.bench import UNGUIDED
from gridplan_ros.evaluation.loop import time_queries
from gridplan_ros.evaluation.records import text_table
from gridplan_ros.evaluation.workloads import LONG, site_queries
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.plan import Plan
from gridplan_ros.planner import Planner

FRESH_QUERIES = 200
WORTHWHILE = 1.05  # times fewer expansions than the generic guide
MOST_COST_RISE = 0.005  # of the mean cost ratio


@dataclass(frozen=True)
class GuideScore:
    """One guide's means over the queries, beside planning with none."""

    planner: str
    expansions: float
    floor: float
    fewer: float
    cost_mean: float
    cost_worst: float
    median_ms: float


@dataclass(frozen=True)
class Comparison:
    """Three planners on the same queries."""

    tuned: GuideScore
    generic: GuideScore
    unguided: GuideScore

    def verdict(self) -> str:
        """Which of them to use."""
        gain = self.tuned.fewer / self.generic.fewer
        if gain >= WORTHWHILE and self.tuned.cost_mean <= self.generic.cost_mean + MOST_COST_RISE:
            verdict = f"Tuning helped: {gain:.2f} times fewer expansions than the generic guide."
        else:
            verdict = "Tuning did not help on this map: keep the generic guide."
        if self.unguided.median_ms < min(self.tuned.median_ms, self.generic.median_ms):
            verdict += " On the clock, guide:=none is the fastest here."
        return verdict

    def as_text(self) -> str:
        """The table, and what it means."""
        table = text_table([self.tuned, self.generic, self.unguided])
        return f"{table}\nEach cost is divided by the unguided path's.\n\n{self.verdict()}"


def compare(grid: GridMap, values: dict[str, Any], guide: Path) -> Comparison:
    """A guide file, the generic guide and none, on long queries that tuning has not seen."""
    unguided = Planner(grid, **values, guide="none")
    queries = site_queries(unguided, FRESH_QUERIES, np.random.default_rng(1), LONG)
    baseline = plan_all(unguided, queries, UNGUIDED)

    def guided(name: str, file: str) -> GuideScore:
        return _score(name, plan_all(Planner(grid, **values, guide=file), queries, name), baseline)

    return Comparison(
        tuned=guided("tuned", str(guide)),
        generic=guided("generic", "attention_unet"),
        unguided=_score(UNGUIDED, baseline, baseline),
    )


def plan_all(planner: Planner, queries: Sequence[Any], label: str) -> list[Plan]:
    """The plans for queries that are known to have paths."""
    plans = []
    for run in time_queries(planner.plan, queries, label):
        if run.value is None:
            raise PlanningError(f"{label}: a query between connected places failed: {run.error}")
        plans.append(run.value)
    return plans


def cost_ratios(plans: Sequence[Plan], baseline: Sequence[Plan]) -> Any:
    """An array of each plan's cost divided by the baseline's."""
    return np.divide([plan.cost for plan in plans], [plan.cost for plan in baseline])


def _score(name: str, plans: Sequence[Plan], baseline: Sequence[Plan]) -> GuideScore:
    expansions = sum(plan.stats.route_expansions for plan in plans)
    baseline_expansions = sum(plan.stats.route_expansions for plan in baseline)
    costs = cost_ratios(plans, baseline)
    return GuideScore(
        planner=name,
        expansions=expansions / len(plans),
        floor=float(np.mean([plan.stats.route_regions for plan in plans])),
        fewer=max(baseline_expansions, 1) / max(expansions, 1),
        cost_mean=float(costs.mean()),
        cost_worst=float(costs.max()),
        median_ms=float(np.median([plan.stats.total_ms for plan in plans])),
    )

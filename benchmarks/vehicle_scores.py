"""A vehicle's guides on the same queries, and their search effort at equal path cost."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import MapError
from gridplan_ros.paths.plan import Plan
from gridplan_ros.planner import Planner
from gridplan_ros.reports.loop import timed, with_progress
from gridplan_ros.reports.oracle import Oracle
from gridplan_ros.reports.records import geometric_mean
from gridplan_ros.reports.stations import station_queries
from gridplan_ros.reports.sweep import SweepOracle

from .guide_scores import Site


class Runs(NamedTuple):
    """By query. One that found no path has NaN."""

    expansions: NDArray[np.float64]
    cost: NDArray[np.float64]  # over that of the formula at the site's own weight
    first_ms: NDArray[np.float64]  # with the tiles that no earlier query needed
    again_ms: NDArray[np.float64]  # with all its tiles at hand


@dataclass(frozen=True)
class VehicleGuideScore:
    """One guide at one weight. Times are the planning thread's processor time."""

    planner: str
    guide_weight: float
    lost: int  # queries that the formula solved, and this did not
    cost_mean: float
    expansions: float  # the geometric mean
    p95_expansions: float
    p99_expansions: float
    median_ms: float
    p95_ms: float
    p99_ms: float
    first_median_ms: float
    first_p95_ms: float


class VehicleTrial:
    """Queries between a site's stations that have paths, and need the guided search."""

    def __init__(self, site: Site, count: int, seed: int) -> None:
        self.site = site
        planner = site.planner(guide="formula")
        labels = Oracle(site.grid, planner.parameters).labels
        floor = labels == np.bincount(labels.ravel(), minlength=2)[1:].argmax() + 1
        if not floor.any():
            raise MapError(f"{site.name} has no place that the robot fits in")
        oracle = SweepOracle(site.grid, planner.parameters)
        self.queries = []
        self._costs = []
        for query in station_queries(oracle, floor, np.random.default_rng(seed), count).tolist():
            plan = timed(planner.plan, *query).value
            if plan is not None and plan.stats.wavefront_expansions:
                self.queries.append(query)
                self._costs.append(_driving_cost(planner, plan))

    def run(self, **changes: Any) -> Runs:
        """Plan each query twice, with these changes to the site's parameters."""
        planner = self.site.planner(**changes)
        rows = np.full((len(self.queries), len(Runs._fields)), np.nan)
        for k, query in enumerate(with_progress(self.queries, self.site.name)):
            _, first_ms = _planned(planner, query)
            plan, again_ms = _planned(planner, query)
            if plan is not None:
                cost = _driving_cost(planner, plan) / self._costs[k]
                rows[k] = plan.stats.lattice_expansions, cost, first_ms, again_ms
        return Runs(*rows.T)


def _planned(planner: Planner, query: Sequence[Any]) -> tuple[Plan | None, float]:
    began = time.thread_time()
    plan = timed(planner.plan, *query).value
    return plan, (time.thread_time() - began) * 1e3


def _driving_cost(planner: Planner, plan: Plan) -> float:
    """`plan.cost`, and the penalty on each metre in reverse."""
    steps = np.diff(plan.poses[:, :2], axis=0) @ [1, 1j]
    is_reverse = (steps * np.exp(-1j * plan.poses[1:, 2])).real < 0
    return float(
        plan.cost + (planner.parameters.reverse_penalty - 1) * abs(steps[is_reverse]).sum()
    )


def score_of(name: str, weight: float, runs: Sequence[Runs]) -> VehicleGuideScore:
    """Over the queries of all these runs together."""
    columns = np.concatenate(runs, axis=1)
    is_lost = np.isnan(columns[0])
    expansions, cost, first_ms, again_ms = columns[:, ~is_lost]
    return VehicleGuideScore(
        name,
        weight,
        int(is_lost.sum()),
        float(cost.mean()),
        geometric_mean(expansions),
        *np.percentile(expansions, [95, 99]).tolist(),
        *np.percentile(again_ms, [50, 95, 99]).tolist(),
        *np.percentile(first_ms, [50, 95]).tolist(),
    )


EFFORTS = [field.name for field in fields(VehicleGuideScore)][4:]


def gains(score: VehicleGuideScore, controls: Sequence[VehicleGuideScore]) -> dict[str, float]:
    """For each of EFFORTS, the controls' at the same mean cost, divided by this score's.

    Controls are interpolated on a logarithmic scale. Beyond their costs, the nearest one counts.
    """
    controls = sorted(controls, key=lambda control: control.cost_mean)
    costs = [control.cost_mean for control in controls]
    logs = {name: np.log([getattr(control, name) for control in controls]) for name in EFFORTS}
    return {
        name: float(np.exp(np.interp(score.cost_mean, costs, logs[name])) / getattr(score, name))
        for name in EFFORTS
    }

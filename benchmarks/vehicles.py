"""The benchmark for a robot with a footprint or a turning radius."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.paths.plan import Plan
from gridplan_ros.planner import Planner
from gridplan_ros.reports.loop import Timed, timed, with_progress
from gridplan_ros.reports.records import Ends
from gridplan_ros.reports.report import Report
from gridplan_ros.reports.sampling import largest_floor
from gridplan_ros.reports.stations import station_queries
from gridplan_ros.reports.sweep import SweepOracle

from .changes import with_obstacle
from .workloads import Workload

BESIDE_THE_PATH = (1.0, 1.0)  # metres from its middle, where an obstacle appears
END_TOLERANCE = 1e-6  # metres and radians


@dataclass(frozen=True)
class VehicleQuery:
    """One query. `wrong` is by the independent sweep, and by both ends."""

    map: str
    planner: str
    ends: Ends
    success: bool
    time_ms: float  # with the tiles that earlier queries did not need
    cold_ms: float  # again, after an obstacle appeared near the path
    error: str | None = None
    wrong: bool = False
    length: float | None = None
    cost: float | None = None
    cusps: int | None = None
    lattice_expansions: int | None = None
    wavefront_expansions: int | None = None


@dataclass(frozen=True)
class VehicleScore:
    """One planner on one map. All but the last column are over the queries that it solved."""

    map: str
    planner: str
    queries: int
    solved: int
    wrong: int
    without_lattice: int  # one curve or the disc's path was enough
    median_ms: float
    p99_ms: float
    cold_median_ms: float
    cold_p99_ms: float
    median_expansions: float
    p95_expansions: float
    mean_cost: float
    mean_cusps: float
    no_path_median_ms: float


def bench_vehicles(loads: Iterable[Workload], guides: Sequence[str], seed: int) -> Report:
    """Each guide on each map, between the same stations."""
    report = Report("Benchmark of a vehicle", tables={"maps": []})
    for load in loads:
        oracle = SweepOracle(load.grid, load.parameters)
        floor = largest_floor(load.oracle)
        queries = station_queries(oracle, floor, np.random.default_rng(seed), len(load.ends))
        for guide in load.guides(guides):
            rows = _run(load, oracle, guide, queries)
            report.queries += rows
            report.tables["maps"].append(_score(rows))
    return report


def _run(
    load: Workload, oracle: SweepOracle, guide: str, queries: NDArray[np.float64]
) -> list[VehicleQuery]:
    planner = Planner(load.grid, **asdict(replace(load.parameters, guide=guide)))
    label = f"{load.name}: {guide}"
    runs = [timed(planner.plan, *ends) for ends in with_progress(queries.tolist(), label)]
    rows = []
    for ends, run in zip(queries, runs, strict=True):
        path = ends if run.value is None else run.value.poses
        beside = load.grid.to_cells(path[[len(path) // 2], :2] + BESIDE_THE_PATH)[0]
        beside = beside.clip(0, np.array(load.grid.occupancy.shape[::-1]) - 1).astype(int)
        planner.update(with_obstacle(load.grid, beside, inflated=False))
        cold = timed(planner.plan, *ends)
        rows.append(
            VehicleQuery(
                load.name,
                guide,
                Ends.of(*ends.tolist()),
                run.value is not None,
                run.ms,
                cold.ms,
                **_judged(oracle, ends, run),
            )
        )
    return rows


def _judged(oracle: SweepOracle, ends: NDArray[np.float64], run: Timed[Plan]) -> dict[str, Any]:
    plan = run.value
    if plan is None:
        return {"error": type(run.failure).__name__}
    verdict = oracle.verdict(plan.poses)
    misses = abs(plan.poses[[0, -1]] - ends)[: 2 - plan.goal_moved].max() > END_TOLERANCE
    return {
        "wrong": bool(misses or not verdict.is_drivable),
        "length": plan.length,
        "cost": plan.cost,
        "cusps": verdict.cusps,
        "lattice_expansions": plan.stats.lattice_expansions,
        "wavefront_expansions": plan.stats.wavefront_expansions,
    }


def _score(rows: list[VehicleQuery]) -> VehicleScore:
    solved = [row for row in rows if row.success]

    def percentile(name: str, percent: float, among: list[VehicleQuery] = solved) -> float:
        values = [getattr(row, name) for row in among]
        return float(np.percentile(values, percent)) if values else np.nan

    def mean(name: str) -> float:
        return float(np.mean([getattr(row, name) for row in solved])) if solved else np.nan

    return VehicleScore(
        rows[0].map,
        rows[0].planner,
        queries=len(rows),
        solved=len(solved),
        wrong=sum(row.wrong for row in rows),
        without_lattice=sum(row.lattice_expansions == 0 for row in solved),
        median_ms=percentile("time_ms", 50),
        p99_ms=percentile("time_ms", 99),
        cold_median_ms=percentile("cold_ms", 50),
        cold_p99_ms=percentile("cold_ms", 99),
        median_expansions=percentile("lattice_expansions", 50),
        p95_expansions=percentile("lattice_expansions", 95),
        mean_cost=mean("cost"),
        mean_cusps=mean("cusps"),
        no_path_median_ms=percentile("time_ms", 50, [row for row in rows if not row.success]),
    )

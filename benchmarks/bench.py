"""Our planners beside their baselines, on the same queries in one run."""

import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.paths.plan import Plan
from gridplan_ros.planner import Planner
from gridplan_ros.reports.gallery import Drawing, Gallery, Trace, data_uri
from gridplan_ros.reports.loop import Timed, time_queries, timed
from gridplan_ros.reports.records import ratio
from gridplan_ros.reports.report import Report

from .changes import with_obstacle
from .exact import ExactSearch
from .peer import PEER, peer_answers
from .plots import trade_off_figure
from .scores import Answer, MapScore, QueryResult, overall, score
from .workloads import Workload

EXACT = "exact A*"
UNGUIDED = "unguided"
LARGE = 1_000_000  # cells
END_TOLERANCE = 1e-6  # metres between a path's end and the end that was asked for
GAP_TOLERANCE = 0.004  # cells by which the body may seem to touch an obstacle
STATED_DECIMALS_ERROR = 0.006  # scenario files round lengths to 2 decimals,
STATED_DIGITS_ERROR = 1e-5  # or to 6 digits


@dataclass(frozen=True)
class _Entrant:
    """One of our planners after its timed run."""

    planner: Planner
    runs: list[Timed[Plan]]
    answers: list[Answer]


def contenders(guides: Sequence[str], weights: Sequence[float]) -> dict[str, dict[str, Any]]:
    """By name, the parameters that make each of the planners that share our pipeline."""
    named: dict[str, dict[str, Any]] = {g: {"guide": g} for g in guides if g != "none"}
    named[UNGUIDED] = {"guide": "none", "heuristic_weight": 1.0}
    return named | {f"weighted {w:g}": {"guide": "none", "heuristic_weight": w} for w in weights}


def bench(loads: Iterable[Workload], planners: dict[str, dict[str, Any]], draw: bool) -> Report:
    """Run each planner over each workload in turn, so that each is timed with warm caches."""
    report = Report("Benchmark")
    by_map = []
    for load in loads:
        exact = exact_answers(load)
        entrants = {name: _run(load, name, changes, exact) for name, changes in planners.items()}
        answers = {EXACT: exact} | {name: entrant.answers for name, entrant in entrants.items()}
        if peer := peer_answers(load):
            answers[PEER] = peer
        for name, found in answers.items():
            report.queries += [QueryResult(load.name, name, *each) for each in enumerate(found)]
            figures = score(found, answers[UNGUIDED], peer)
            by_map.append(MapScore(load.name, load.grid.occupancy.size, name, figures))
        if draw:
            _draw(report.gallery, load, entrants)
    report.tables = {"maps": by_map, "overall": overall(by_map)}
    large = [row for row in by_map if row.cells >= LARGE]
    if 0 < len(large) < len(by_map):
        report.tables["large"] = overall(large)
    if draw:
        png = io.BytesIO()
        trade_off_figure(report.tables["overall"]).savefig(png, format="png")
        report.chart = data_uri(png)
    return report


def exact_answers(load: Workload) -> list[Answer]:
    """Exact A* on the oracle's costs. It is wrong where a scenario file states another length."""
    queries = load.end_cells()
    runs = time_queries(ExactSearch(load.oracle.weights).search, queries, f"{load.name}: {EXACT}")
    answers = []
    for k, (run, ((column, row), _)) in enumerate(zip(runs, queries, strict=True)):
        cells, expansions = run.value or (math.inf, 0)
        cost = cells * load.grid.resolution
        answer = Answer(run.ms, success=False, expansions=expansions)
        if math.isfinite(cost + load.oracle.weights[row, column]):
            answer = replace(answer, success=True, cost=cost, cost_ratio=1.0, unsmoothed_ratio=1.0)
        if load.stated is not None:
            allowed = STATED_DECIMALS_ERROR + STATED_DIGITS_ERROR * load.stated[k]
            answer = replace(answer, wrong=not abs(cost - load.stated[k]) <= allowed)
        answers.append(answer)
    return answers


def _run(load: Workload, name: str, changes: dict[str, Any], exact: list[Answer]) -> _Entrant:
    """The oracle judges the paths only after all of them have been timed."""
    (guide,) = load.guides([changes["guide"]])
    parameters = replace(replace(load.parameters, **changes), guide=guide)
    planner = Planner(load.grid, **asdict(parameters))
    runs = time_queries(planner.plan, load.ends.tolist(), f"{load.name}: {name}")
    cold_runs = [_after_a_change(planner, load, ends) for ends in load.ends]
    answers = []
    for ends, run, cold, best in zip(load.ends, runs, cold_runs, exact, strict=True):
        guide_ms = cold.value.stats.guide_ms if cold.value and cold.value.stats.guided else None
        answer = judge(load, ends, run, best)
        answers.append(replace(answer, cold_ms=cold.ms, cold_guide_ms=guide_ms))
    return _Entrant(planner, runs, answers)


def judge(load: Workload, ends: NDArray[np.float64], run: Timed[Plan], exact: Answer) -> Answer:
    """What the oracle makes of one of our plans, beside exact A*'s answer to the same query."""
    plan = run.value
    if plan is None:
        return Answer(run.ms, success=False, wrong=exact.success, error=run.error)
    cost = load.oracle.cost_of(plan.poses)
    joins_the_ends = np.allclose(plan.poses[[0, -1], :2], ends, rtol=0, atol=END_TOLERANCE)
    least_gap = load.oracle.radius - GAP_TOLERANCE * load.grid.resolution
    is_safe = math.isfinite(cost) and load.oracle.gaps(plan.poses).min() >= least_gap
    return Answer(
        run.ms,
        success=True,
        wrong=not (exact.success and is_safe and joins_the_ends),
        length=plan.length,
        cost=cost,
        cost_ratio=ratio(cost, exact.cost),
        unsmoothed_ratio=ratio(plan.stats.unsmoothed_cost, exact.cost),
        expansions=plan.stats.route_expansions,
        floor=plan.stats.route_regions,
        refine_expansions=plan.stats.refine_expansions,
    )


def _after_a_change(planner: Planner, load: Workload, ends: NDArray[np.float64]) -> Timed[Plan]:
    """A plan after an obstacle came and went at its start, which takes a new inference."""
    start_cell = load.grid.to_cells(ends[:1])[0].astype(int)
    planner.update(with_obstacle(load.grid, start_cell, inflated=False))
    planner.update(load.grid)
    return timed(planner.plan, *ends.tolist())


def _draw(gallery: Gallery, load: Workload, entrants: dict[str, _Entrant]) -> None:
    planner = entrants[UNGUIDED].planner
    for k, (start, goal) in enumerate(load.ends.tolist()):
        traces = []
        for name, entrant in entrants.items():
            trace = Trace.of(name, planner, entrant.runs[k])
            if entrant.answers[k].wrong and not trace.error:
                trace = replace(trace, error="Wrong: the oracle rejects this path")
            traces.append(trace)
        failed = any(trace.error for trace in traces)
        backdrop = gallery.backdrop(planner, load.name, failed)
        gallery.add(Drawing(f"{load.name}, query {k}", None, start, goal, backdrop, traces))

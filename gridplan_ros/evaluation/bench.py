"""Our planners beside their baselines, on the same queries in one run."""

import importlib.util
import io
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from gridplan_ros.evaluation.exact import Cell, ExactSearch
from gridplan_ros.evaluation.metrics import Row, failure, geometric_mean, over, timed_plan
from gridplan_ros.evaluation.plots import trade_off_figure
from gridplan_ros.evaluation.report import Backdrop, Report, data_uri
from gridplan_ros.evaluation.workloads import Workload
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.plan import NO_POSES, Plan
from gridplan_ros.planner import Planner

EXACT, PEER, UNGUIDED = "exact A*", "pyastar2d", "unguided"
MAP_FOLDER = "{map}"  # in a guide's path, so that each map has its own tuned guide
LARGE = 1_000_000  # cells
CHANGED = 17  # cells a side, so about 300 in all


def contenders(guides: Sequence[str], weights: Sequence[float]) -> dict[str, dict[str, Any]]:
    """By name, the parameters that make each of the planners that share our pipeline."""
    named: dict[str, dict[str, Any]] = {g: {"guide": g} for g in guides if g != "none"}
    named[UNGUIDED] = {"guide": "none", "heuristic_weight": 1.0}
    return named | {f"weighted {w:g}": {"guide": "none", "heuristic_weight": w} for w in weights}


def bench(loads: Iterable[Workload], planners: dict[str, dict[str, Any]], draw: bool) -> Report:
    """Run each planner over each workload in turn, so that each is timed with warm caches."""
    report, by_map = Report("Benchmark"), list[Row]()
    for load in loads:
        grid, rows, paths = load.oracle.grid, {}, {}
        rows[EXACT] = list(_exact(load))
        for name, changes in planners.items():
            guide = changes["guide"].replace(MAP_FOLDER, load.name.partition("/")[0])
            planner = Planner(grid, **asdict(load.parameters) | changes | {"guide": guide})
            rows[name], paths[name] = _ours(load, name, planner, rows[EXACT])
        if peer := list(peer_rows(load)):
            rows[PEER] = peer
        for name, found in rows.items():
            report.queries += [
                {"map": load.name, "planner": name, "query": k} | r for k, r in enumerate(found)
            ]
            about = {"map": load.name, "cells": grid.occupancy.size, "planner": name}
            by_map.append(about | _summary(found, rows))
        if draw:
            report.draw(f"{load.name}, last query", Backdrop(grid), paths)
    report.tables = {"maps": by_map, "overall": _overall(by_map)}
    large = [row for row in by_map if row["cells"] >= LARGE]
    if 0 < len(large) < len(by_map):
        report.tables["large"] = _overall(large)
    if draw:
        png = io.BytesIO()
        trade_off_figure(report.tables["overall"]).savefig(png, format="png")
        report.chart = data_uri(png)
    return report


def _cells(load: Workload, name: str) -> Iterable[tuple[Cell, Cell]]:
    cells = load.oracle.grid.to_cells(load.ends.reshape(-1, 2)).astype(int).reshape(-1, 2, 2)
    return _progress(load, name, [(tuple(a), tuple(b)) for a, b in cells.tolist()])


def _progress(load: Workload, name: str, items: list[Any]) -> Iterable[Any]:
    return tqdm(items, f"{load.name}: {name}", leave=False, disable=None)


def _exact(load: Workload) -> Iterator[Row]:
    search = ExactSearch(load.oracle.weights)
    search.search((0, 0), (0, 0))
    for k, (start, goal) in enumerate(_cells(load, EXACT)):
        began = time.perf_counter()
        cost, expansions = search.search(start, goal)
        row = {"time_ms": (time.perf_counter() - began) * 1e3, "expansions": expansions}
        cost *= load.oracle.grid.resolution
        if cost < np.inf and np.isfinite(load.oracle.weights[start[::-1]]):
            row |= {"success": True, "cost": cost, "cost_ratio": 1.0, "unsmoothed_ratio": 1.0}
        else:
            row["success"] = False
        if load.stated is not None:  # files round to 2 decimals, or to 6 digits
            row["wrong"] = not abs(cost - load.stated[k]) <= 0.006 + 1e-5 * load.stated[k]
        yield row


def peer_search(weights: NDArray[np.float32], start: Sequence[int], goal: Sequence[int]) -> bool:
    """pyastar2d's compiled search alone. Its Python wrapper would also scan and copy the map."""
    from pyastar2d import astar

    height, width = weights.shape
    ends = (y * width + x for x, y in (start, goal))
    return astar.astar(weights.ravel(), height, width, *ends, True, 0) is not None


def peer_rows(load: Workload) -> Iterator[Row]:
    """pyastar2d's times, if it is installed."""
    if importlib.util.find_spec("pyastar2d"):
        weights = load.oracle.weights.astype(np.float32)
        peer_search(weights, (0, 0), (0, 0))
        for start, goal in _cells(load, PEER):
            began = time.perf_counter()
            found = peer_search(weights, start, goal)
            yield {"time_ms": (time.perf_counter() - began) * 1e3, "success": found}


def _ours(
    load: Workload, name: str, planner: Planner, exact: list[Row]
) -> tuple[list[Row], NDArray[np.float64]]:
    """The rows, and the last query's path. The oracle judges each path after all are timed."""
    timed_plan(planner, *load.ends[-1, ::-1].tolist())
    outcomes = [timed_plan(planner, *ends) for ends in _progress(load, name, load.ends.tolist())]
    colds = [_after_a_change(planner, load.oracle.grid, ends) for ends in load.ends.tolist()]
    rows, poses = [], NO_POSES
    for (plan, took), cold, best in zip(outcomes, colds, exact, strict=True):
        if not isinstance(plan, Plan):
            reason = f"{type(plan).__name__}: {plan}"
            rows.append({"time_ms": took, **failure(reason), "wrong": best["success"]})
            continue
        poses, cost, stats = plan.poses, load.oracle.cost_of(plan.poses), plan.stats
        optimum = best.get("cost")
        rows.append(
            {
                "time_ms": took,
                "success": True,
                "wrong": cost == np.inf or not best["success"],
                "length": plan.length,
                "cost": cost,
                "cost_ratio": cost / optimum if optimum else None,
                "unsmoothed_ratio": stats.unsmoothed_cost / optimum if optimum else None,
                "expansions": stats.route_expansions,
                "floor": stats.route_regions,
                "refine_expansions": stats.refine_expansions,
                **cold,
            }
        )
    return rows, poses


def _after_a_change(planner: Planner, grid: GridMap, ends: list[list[float]]) -> Row:
    """A plan's time after an obstacle came and went at its start, which takes a new inference."""
    x, y = grid.to_cells(np.array(ends[:1]))[0].astype(int)
    changed = grid.occupancy.copy()
    changed[y : y + CHANGED, x : x + CHANGED] = OCCUPIED
    planner.update(GridMap(changed, grid.resolution, grid.origin))
    planner.update(grid)
    plan, took = timed_plan(planner, *ends)
    guide_ms = plan.stats.guide_ms if isinstance(plan, Plan) and plan.stats.guided else None
    return {"cold_ms": took, "cold_guide_ms": guide_ms}


def _summary(rows: list[Row], others: dict[str, list[Row]]) -> Row:
    median, expansions = over(rows, "time_ms", np.median), over(rows, "expansions", np.mean)
    peer = over(others.get(PEER, []), "time_ms", np.median)
    unguided = over(others[UNGUIDED], "expansions", np.mean)
    wrong, cold = over(rows, "wrong", np.sum), over(rows, "cold_ms", np.median)
    return {
        "solved": sum(row["success"] for row in rows),
        "wrong": None if wrong is None else int(wrong),
        "median_ms": median,
        "p99_ms": over(rows, "time_ms", np.percentile, 99),
        "cold_ms": cold,
        "cold_guide_ms": over(rows, "cold_guide_ms", np.median),
        "speed_up": peer / median if peer and median else None,
        "cold_speed_up": peer / cold if peer and cold else None,
        "expansions": expansions,
        "floor": over(rows, "floor", np.mean),
        "fewer": unguided / expansions
        if unguided and expansions and over(rows, "floor", np.sum)
        else None,
        "cost_mean": over(rows, "cost_ratio", np.mean),
        "cost_worst": over(rows, "cost_ratio", np.max),
        "unsmoothed_mean": over(rows, "unsmoothed_ratio", np.mean),
        "unsmoothed_worst": over(rows, "unsmoothed_ratio", np.max),
    }


def _overall(by_map: list[Row]) -> list[Row]:
    """Over maps: counts add up, worst cases stay worst, and the rest are geometric means."""
    table = []
    for name in dict.fromkeys(row["planner"] for row in by_map):
        rows = [row for row in by_map if row["planner"] == name]
        line: Row = {"planner": name, "maps": len(rows)}
        for key in list(rows[0])[3:]:
            if key in ("solved", "wrong"):
                line[key] = over(rows, key, np.sum)
            else:
                positive = [row for row in rows if row[key]]
                line[key] = over(positive, key, np.max if key.endswith("worst") else geometric_mean)
        table.append(line)
    return table

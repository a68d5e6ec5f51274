"""Whether a tuned guide beats the generic one on its site."""

from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gridplan_ros.evaluation.bench import UNGUIDED
from gridplan_ros.evaluation.report import table
from gridplan_ros.evaluation.workloads import LONG, far_apart, free_sites
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.planner import Planner

FRESH_QUERIES = 200
WORTHWHILE = 1.05  # times fewer expansions than the generic guide


def compare(grid: GridMap, values: dict[str, Any], guide: Path) -> str:
    """A table of tuned, generic and unguided on fresh long queries, and what it means."""
    guides = {"tuned": str(guide), "generic": "attention_unet", UNGUIDED: "none"}
    found = {name: _run(Planner(grid, **values, guide=g), name) for name, g in guides.items()}
    plain = found[UNGUIDED]
    tuned, generic, unguided = rows = [
        {
            "planner": name,
            "expansions": one["expansions"].mean(),
            "floor": one["floor"].mean(),
            "fewer": max(plain["expansions"].sum(), 1) / max(one["expansions"].sum(), 1),
            "cost_mean": (one["cost"] / plain["cost"]).mean(),
            "cost_worst": (one["cost"] / plain["cost"]).max(),
            "median_ms": np.median(one["ms"]),
        }
        for name, one in found.items()
    ]
    gain = tuned["fewer"] / generic["fewer"]
    if gain >= WORTHWHILE and tuned["cost_mean"] <= generic["cost_mean"] + 0.005:
        verdict = f"Tuning helped: {gain:.2f} times fewer expansions than the generic guide."
    else:
        verdict = "Tuning did not help on this map: keep the generic guide."
    if unguided["median_ms"] < min(tuned["median_ms"], generic["median_ms"]):
        verdict += " On the clock, guide:=none is the fastest here."
    return f"{table(rows, 'simple')}\nCosts are over the unguided path's.\n\n{verdict}"


def site_queries(planner: Planner, count: int, rng: np.random.Generator, share: float) -> list[Any]:
    """Pairs of places in the largest component, at least a share of its extent apart."""
    cells = np.array(free_sites(planner.search_map.regions, rng, 10 * count), int)
    return list(far_apart(planner.grid, cells, rng, count, share).tolist())


def _run(planner: Planner, name: str) -> dict[str, Any]:
    ends = site_queries(planner, FRESH_QUERIES, np.random.default_rng(1), LONG)
    plans = [planner.plan(*pair) for pair in tqdm(ends, name, leave=False, disable=None)]
    rows = [
        (p.stats.route_expansions, p.stats.route_regions, p.cost, p.stats.total_ms) for p in plans
    ]
    return dict(zip(("expansions", "floor", "cost", "ms"), np.transpose(rows), strict=True))

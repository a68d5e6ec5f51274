"""What is measured of a path, whoever planned it."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.segments import clearance, point_at
from gridplan_ros.errors import PlanningError
from gridplan_ros.jit import kernel
from gridplan_ros.plan import Plan
from gridplan_ros.planner import Planner

Row = dict[str, Any]
MOST_CLEARANCE = 2.0  # metres; no obstacle is looked for beyond this


def measure(planner: Planner, poses: NDArray[np.float64]) -> Row:
    """A path's length, cost, least clearance in metres and total turning in radians."""
    terrain, steps = planner.search_map, np.diff(poses[:, :2], axis=0)
    lengths, resolution = np.hypot(*steps.T), planner.grid.resolution
    headings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])[lengths > 1e-9])
    reach = MOST_CLEARANCE / resolution
    return {
        "success": True,
        "safe": planner.is_safe(poses),
        "length": float(lengths.sum()),
        "cost": planner.cost_of(poses),
        "clearance": _least_clearance(terrain.costmap.cost, terrain.cells_of(poses), reach)
        * resolution,
        "turning": float(np.abs(np.diff(headings)).sum()),
    }


def failure(reason: str) -> Row:
    """The same fields, where there is no path."""
    blank = dict.fromkeys(("safe", "length", "cost", "clearance", "turning"))
    return {"success": False, **blank, "error": reason}


def timed_plan(
    planner: Planner, start: Sequence[float], goal: Sequence[float]
) -> tuple[Plan | PlanningError, float]:
    """The outcome of the whole of `Planner.plan`, and its time in milliseconds."""
    began = time.perf_counter()
    try:
        outcome: Plan | PlanningError = planner.plan(start, goal)
    except PlanningError as error:
        outcome = error
    return outcome, (time.perf_counter() - began) * 1e3


def column(rows: Sequence[Row], key: str) -> NDArray[np.float64]:
    """The values that the rows have for a key."""
    return np.array([row[key] for row in rows if row.get(key) is not None], float)


def over(rows: Sequence[Row], key: str, statistic: Any, *arguments: float) -> float | None:
    """A statistic of a column, or None if it is empty."""
    values = column(rows, key)
    return float(statistic(values, *arguments)) if len(values) else None


def geometric_mean(values: NDArray[np.float64]) -> float:
    """Of positive values."""
    return float(np.exp(np.log(values).mean()))


@kernel
def _least_clearance(cost: NDArray[np.uint8], points: NDArray[np.float64], reach: float) -> float:
    for k in range(len(points)):
        reach = clearance(cost, point_at(points, max(k - 1, 0)), point_at(points, k), reach)
    return reach

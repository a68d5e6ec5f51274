"""What a new or changed map costs, beside OpenCV's inflation and pyastar2d."""

import importlib.util
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import PlanningError
from gridplan_ros.evaluation.bench import peer_search
from gridplan_ros.evaluation.metrics import Row
from gridplan_ros.evaluation.workloads import Workload
from gridplan_ros.maps.grid import OCCUPIED, GridMap
from gridplan_ros.planning.costmap import BAND, MAX_COST, OBSTACLE, UNKNOWN
from gridplan_ros.planning.parameters import ON_A_COSTMAP, Parameters
from gridplan_ros.planning.planner import Planner
from gridplan_ros.planning.terrain import Ground

CHANGED_CELLS = 300
TRIP = 1.0  # metres


def as_published(grid: GridMap, parameters: Parameters) -> GridMap:
    """The map inflated, with the values that Nav2 publishes a costmap in."""
    values = (1 + 97 * (np.arange(256) - 1) // 251).astype(np.int8)
    values[[0, BAND, OBSTACLE, UNKNOWN]] = 0, 99, 100, -1
    return GridMap(values[Ground(grid, parameters).costmap.cost], grid.resolution, grid.origin)


def disturbed(costmap: GridMap, place: NDArray[np.float64], rng: np.random.Generator) -> GridMap:
    """A copy with other costs in CHANGED_CELLS cells near a place, as a sensor leaves them."""
    cells = costmap.occupancy.copy()
    near = costmap.to_cells(place[None]) + rng.uniform(-40, 40, (CHANGED_CELLS, 2))
    x, y = near.astype(int).clip(0, np.array(cells.shape[::-1]) - 1).T
    cells[y, x] = np.where(
        (cells[y, x] >= 0) & (cells[y, x] < 99), rng.integers(1, 99, len(x)), cells[y, x]
    )
    return GridMap(cells, costmap.resolution, costmap.origin)


def _ms(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    with suppress(PlanningError):
        work(*arguments)
    return (time.perf_counter() - began) * 1e3


def _opencv_first_path(grid: GridMap, p: Parameters, ends: NDArray[np.float64]) -> None:
    import cv2

    clear = (grid.occupancy < p.occupied_threshold).view(np.uint8)
    metres = cv2.distanceTransform(clear, cv2.DIST_L2, cv2.DIST_MASK_5)
    # Distances become weights through one table, in sixteenths of a cell.
    steps = np.arange(int(16 * p.inflation_radius / grid.resolution) + 2) / 16 * grid.resolution
    cost = np.floor(MAX_COST * np.exp(-p.cost_scaling_factor * (steps - p.robot_radius)))
    table = 1 + p.cost_travel_multiplier / MAX_COST * cost * (steps <= p.inflation_radius)
    table[steps <= p.robot_radius] = np.inf
    weights = table.astype(np.float32).take((metres * 16).astype(np.int32), mode="clip")
    np.putmask(weights, grid.occupancy < 0, np.inf)
    start, goal = grid.to_cells(ends).astype(int).tolist()
    peer_search(weights, start, goal)


def time_changes(load: Workload, guide: str) -> Row:
    """Medians over the workload's queries, in milliseconds."""
    grid, values = load.oracle.grid, asdict(load.parameters) | {"guide": guide}
    rng, has_peer = (
        np.random.default_rng(0),
        all(map(importlib.util.find_spec, ("cv2", "pyastar2d"))),
    )
    tracemalloc.start()
    Planner(grid, **values).plan(*load.ends[0])
    memory = tracemalloc.get_traced_memory()[1] / grid.occupancy.size
    tracemalloc.stop()
    first = [_ms(lambda e: Planner(grid, **values).plan(*e), ends) for ends in load.ends]
    peer = [_ms(_opencv_first_path, grid, load.parameters, ends) for ends in load.ends if has_peer]

    costmap = as_published(grid, load.parameters)
    planner, rows = Planner(costmap, **values | ON_A_COSTMAP | {"allow_unknown": False}), []

    def replan(changed: GridMap, ends: NDArray[np.float64]) -> None:
        planner.update(changed)
        planner.plan(*ends)

    for ends in load.ends:
        planner.update(costmap)
        _ms(planner.plan, *ends[::-1])
        warm, changed = _ms(planner.plan, *ends), disturbed(costmap, ends[0], rng)
        compare = _ms(np.array_equal, costmap.occupancy, changed.occupancy)
        again = _ms(replan, changed, ends)
        poses = planner.plan(*ends).poses
        near = poses[np.argmax(np.hypot(*(poses[:, :2] - ends[0]).T) >= TRIP)]
        short = _ms(planner.plan, ends[0], near)
        x, y = costmap.to_cells(ends[1:])[0].astype(int)
        changed.occupancy[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = OCCUPIED
        changed.occupancy[y, x] = 0
        planner.update(changed)
        rows.append((warm, compare, again, short, _ms(planner.plan, *ends)))
    names = ("warm_plan", "compare_arrays", "update_and_replan", "short_trip", "no_path")
    return {
        "map": load.name,
        "cells": grid.occupancy.size,
        "bytes_per_cell": memory,
        "first_path": float(np.median(first)),
        "peer_first_path": float(np.median(peer)) if peer else None,
        **dict(zip(names, np.median(rows, axis=0).tolist(), strict=True)),
    }

"""What a new or changed map costs, beside OpenCV's inflation and pyastar2d."""

import importlib.util
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.costs import MAX_COST
from gridplan_ros.errors import PlanningError
from gridplan_ros.evaluation.bench import peer_search
from gridplan_ros.evaluation.metrics import Row
from gridplan_ros.evaluation.workloads import Workload
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import ON_A_COSTMAP, Parameters
from gridplan_ros.planner import Planner

BLOT = 10  # cells of radius, so about 300 change
TRIP = 1.0  # metres


def as_published(grid: GridMap, parameters: Parameters) -> GridMap:
    """The map inflated, with the values that Nav2 publishes a costmap in."""
    return Planner(grid, **asdict(parameters) | {"guide": "none"}).costmap()


def disturbed(costmap: GridMap, ends: NDArray[np.float64], rng: np.random.Generator) -> GridMap:
    """A copy with a new obstacle and the costs around it, on open ground clear of the ends."""
    cells, spared = costmap.occupancy.copy(), costmap.to_cells(ends.reshape(-1, 2))
    away = np.hypot(*np.indices((2 * BLOT + 1, 2 * BLOT + 1)) - BLOT)
    blot = np.select([away < 2, away < 6, away <= BLOT], [100, 99, 99 - 20 * (away - 5.9)])
    for y, x in rng.integers(cells.shape, size=(10_000, 2)):
        place = cells[y : y + len(blot), x : x + len(blot)]
        is_open = place.shape == blot.shape and 0 <= place.min() <= place.max() < 99
        if is_open and np.abs(spared - BLOT - (x, y)).max(1).min() > BLOT + 1:
            np.maximum(place, blot.astype(np.int8), out=place)
            break
    return GridMap(cells, costmap.resolution, costmap.origin)


def _ms(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    with suppress(PlanningError):
        work(*arguments)
    return (time.perf_counter() - began) * 1e3


def _repeated_ms(work: Callable[..., object], *arguments: object) -> float:
    """For work so brief that it would show only how far an update had emptied the CPU's caches."""
    _ms(work, *arguments)
    return _ms(work, *arguments)


def _opencv_first_path(grid: GridMap, p: Parameters, ends: NDArray[np.float64]) -> None:
    import cv2

    clear = (grid.occupancy < p.occupied_threshold).view(np.uint8)
    cells_away = cv2.distanceTransform(clear, cv2.DIST_L2, cv2.DIST_MASK_5)
    # Distances become weights through one table, in sixteenths of a cell.
    steps = np.arange(int(16 * p.inflation_radius / grid.resolution) + 2) / 16 * grid.resolution
    cost = np.floor(MAX_COST * np.exp(-p.cost_scaling_factor * (steps - p.robot_radius)))
    table = 1 + p.cost_travel_multiplier / MAX_COST * cost * (steps <= p.inflation_radius)
    table[steps <= p.robot_radius] = np.inf
    weights = table.astype(np.float32).take((cells_away * 16).astype(np.int32), mode="clip")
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
        warm, changed = _ms(planner.plan, *ends), disturbed(costmap, ends, rng)
        compare = _ms(np.array_equal, costmap.occupancy, changed.occupancy)
        again = _ms(replan, changed, ends)
        poses = planner.plan(*ends).poses
        near = poses[np.argmax(np.hypot(*(poses[:, :2] - ends[0]).T) >= TRIP)]
        short = _repeated_ms(planner.plan, ends[0], near)
        x, y = costmap.to_cells(ends[1:])[0].astype(int)
        changed.occupancy[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = OCCUPIED
        changed.occupancy[y, x] = 0
        planner.update(changed)
        rows.append((warm, compare, again, short, _repeated_ms(planner.plan, *ends)))
    names = ("warm_plan", "compare_arrays", "update_and_replan", "short_trip", "no_path")
    return {
        "map": load.name,
        "cells": grid.occupancy.size,
        "bytes_per_cell": memory,
        "first_path": float(np.median(first)),
        "peer_first_path": float(np.median(peer)) if peer else None,
        **dict(zip(names, np.median(rows, axis=0).tolist(), strict=True)),
    }

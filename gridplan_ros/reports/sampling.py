"""Random queries for a round robot."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import MapError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.reports.oracle import Oracle

LONG = 0.5  # a long query's ends are this share of their component's longer side apart


def random_queries(
    oracle: Oracle, rng: np.random.Generator, count: int, long: bool
) -> NDArray[np.float64]:
    """Long queries in the largest component, or queries between any two free cells."""
    floor = largest_floor(oracle)
    pool = floor if long else oracle.labels > 0
    return far_apart(oracle.grid, np.argwhere(pool)[:, ::-1], rng, count, LONG * long)


def largest_floor(oracle: Oracle) -> NDArray[np.bool_]:
    """The cells of the largest component."""
    labels = oracle.labels
    if not labels.any():
        raise MapError(f"{oracle.grid} has no cell that the robot fits in")
    return np.asarray(labels == np.bincount(labels.ravel())[1:].argmax() + 1)


def far_apart(
    grid: GridMap, cells: NDArray[np.int64], rng: np.random.Generator, count: int, share: float
) -> NDArray[np.float64]:
    """Pairs of these cells (column, row) in metres, at least a share of their extent apart."""
    least = share * np.ptp(cells, axis=0).max()
    found = np.empty((0, 2, 2))
    while len(found) < count:
        pairs = cells[rng.integers(len(cells), size=(10_000, 2))]
        found = np.concatenate([found, pairs[np.hypot(*(pairs[:, 0] - pairs[:, 1]).T) >= least]])
    return grid.to_metres(found[:count].reshape(-1, 2) + 0.5).reshape(-1, 2, 2)

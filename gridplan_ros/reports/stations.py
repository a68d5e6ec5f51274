"""Queries for a vehicle, between poses in the open, beside walls and in tight places."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import MapError
from gridplan_ros.reports.sweep import SweepOracle

DRAWS = 3000
MOST_DRAWS = 20  # times that many, on a cramped map
LEAST_GAP = 0.06  # metres round the body, which is over a cell of most maps
BESIDE = 0.2  # metres from the body to a wall
SPIN_SAMPLES = 12
RUN_SAMPLES = 4


def station_queries(
    oracle: SweepOracle, floor: NDArray[np.bool_], rng: np.random.Generator, count: int
) -> NDArray[np.float64]:
    """Poses [query, start or goal] whose axles are on the cells of `floor`.

    A third are beside a wall, a third have no room to turn round, and a third are anywhere. A
    vehicle that cannot spin has a turning radius of straight run out of a start and into a goal.
    """
    ends = []
    for direction in (1, -1):
        poses = np.empty((0, 3))
        for _ in range(MOST_DRAWS):
            poses = np.concatenate([poses, _usable(oracle, _drawn(oracle, floor, rng), direction)])
            if len(poses) >= 5 * count:
                break
        if not len(poses):
            raise MapError(f"{oracle.grid} has no place that the robot fits in")
        poses = poses[: 20 * count]
        turns = np.outer(np.arange(SPIN_SAMPLES) * math.tau / SPIN_SAMPLES, (0, 0, 1))
        is_tight = np.any([oracle.collisions(poses + turn) for turn in turns], axis=0)
        kinds = [poses[oracle.collisions(poses, BESIDE)], poses[is_tight], poses]
        kinds = [kind for kind in kinds if len(kind)]
        ends.append([rng.choice(kinds[rng.integers(len(kinds))]) for _ in range(count)])
    return np.stack(ends, axis=1)


def _drawn(
    oracle: SweepOracle, floor: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.float64]:
    rows, columns = np.unravel_index(rng.choice(np.flatnonzero(floor), DRAWS), floor.shape)
    points = oracle.grid.to_metres(np.column_stack([columns, rows]) + rng.random((DRAWS, 2)))
    return np.column_stack([points, rng.uniform(-math.pi, math.pi, DRAWS)])


def _usable(oracle: SweepOracle, poses: NDArray[np.float64], direction: int) -> NDArray[np.float64]:
    poses = poses[~oracle.collisions(poses, LEAST_GAP)]
    parameters = oracle.parameters
    step = parameters.minimum_turning_radius / RUN_SAMPLES
    ahead = step * np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2]), np.zeros(len(poses))])
    has_run = np.zeros(len(poses), bool)
    for side in (1, -1) if parameters.allow_reverse else (direction,):
        hits = [oracle.collisions(poses + side * (k + 1) * ahead) for k in range(RUN_SAMPLES)]
        has_run |= ~np.any(hits, axis=0)
    return poses[has_run]

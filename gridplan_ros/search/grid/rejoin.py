"""Staying on an earlier path, so that replanning does not flip between routes. All in cells."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import kernel
from gridplan_ros.base.limits import Limit
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.segments import (
    HAIR,
    distance,
    offset,
    point_at,
    put_point,
    running_cost,
)
from gridplan_ros.paths.progress import AS_NEAR, locate, rest_of
from gridplan_ros.robots.disc import DiscInCells, clear_cost
from gridplan_ros.search.free_ends import FreeEnds
from gridplan_ros.search.grid.smoothing import smooth

KEEP_WITHIN = 1.02  # times the new path's cost
SAME_GOAL = 0.5  # metres that a goal may move and still be the earlier path's
MERGE = 1.5  # metres over which a moved end merges with the earlier path
MERGE_CELLS = 8  # at the least


def rejoin(
    ends: FreeEnds,
    disc: DiscInCells,
    earlier: NDArray[np.float64],
    fresh: NDArray[np.float64],
    limit: Limit,
) -> NDArray[np.float64] | None:
    """The corners of the earlier path between the new ends, if it is safe and about as cheap."""
    costmap = ends.search_map.costmap
    resolution = ends.search_map.grid.resolution
    if not math.dist(earlier[-1], ends.target) * resolution <= SAME_GOAL:
        return None
    if not np.isfinite(earlier).all():
        return None
    ceiling = KEEP_WITHIN * running_cost(costmap, fresh)[-1]
    # A robot that has long been beside its path does better to make straight for the next bend.
    for merge in (max(MERGE / resolution, MERGE_CELLS), math.inf):
        kept = _between(ends, disc, earlier, merge, limit)
        cost = _clear_cost(costmap, disc, kept) if len(kept) else math.inf
        if cost <= ceiling:
            return kept
        if cost == math.inf:
            break
    return None


def _between(
    ends: FreeEnds, disc: DiscInCells, earlier: NDArray[np.float64], merge: float, limit: Limit
) -> NDArray[np.float64]:
    costmap = ends.search_map.costmap
    lengths = AS_NEAR / ends.search_map.grid.resolution, merge
    kept = _merged(costmap, disc, ends.source, earlier, lengths, limit)
    if len(kept) and math.dist(kept[-1], ends.target) > 1e-6:
        backwards = _merged(costmap, disc, ends.target, kept[::-1].copy(), lengths, limit)
        kept = backwards[::-1].copy()
    if len(kept) < 2:
        return kept[:0]
    kept[0], kept[-1] = ends.source, ends.target
    return _corners_of(kept)


@kernel
def _merged(
    costmap: Costmap,
    disc: DiscInCells,
    start: Point,
    path: NDArray[np.float64],
    lengths: tuple[float, float],
    limit: Limit,
) -> NDArray[np.float64]:
    """A path from `start` that merges with what is ahead of it on `path`, or none if it cannot."""
    as_near, merge = lengths
    progress = locate(path, start, 0.0, as_near)
    rest = rest_of(path, progress)
    if len(rest) > 1 and distance(start, point_at(rest, 0)) < 1e-6:
        put_point(rest, 0, start)
        return rest
    tail = rest_of(rest, merge)
    head = np.empty((len(rest) - len(tail) + 2, 2))
    put_point(head, 0, start)
    for k in range(len(head) - 2):
        put_point(head, k + 1, point_at(rest, k))
    put_point(head, len(head) - 1, point_at(tail, 0))
    if _clear_cost(costmap, disc, head) == np.inf:
        return np.empty((0, 2))
    head = smooth(costmap, disc, head, limit)
    return np.concatenate((head, tail[1:] if len(head) > 1 else tail))


@kernel
def _corners_of(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The same path, without the points that lie on a straight stretch."""
    corners = points.copy()
    count = 1
    for k in range(1, len(points)):
        point = point_at(points, k)
        is_last = k == len(points) - 1
        if is_last or offset(point, point_at(corners, count - 1), point_at(points, k + 1)) > 1e-7:
            put_point(corners, count, point)
            count += 1
    return corners[:count].copy()


@kernel
def _clear_cost(costmap: Costmap, disc: DiscInCells, points: NDArray[np.float64]) -> float:
    total = 0.0
    for k in range(1, len(points)):
        total += clear_cost(costmap, disc, point_at(points, k - 1), point_at(points, k), HAIR)
    return total

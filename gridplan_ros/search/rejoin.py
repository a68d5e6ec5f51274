"""Staying on an earlier path, so that replanning does not flip between routes. All in cells."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.disc import safe_cost
from gridplan_ros.collision.segments import MARGIN, running_cost, walk
from gridplan_ros.costmap.inflation import INSCRIBED, Costmap
from gridplan_ros.search.route import Point

KEEP_WITHIN = 1.02  # times the new path's cost
LOOK_AHEAD = (1, 2, 4, 8, 16, 32)  # points past the nearest one at which to try joining


def nearest_index(points: NDArray[np.float64], point: Point) -> int:
    """The first of the points that are nearest to `point`."""
    return int(np.square(points - point).sum(1).argmin())


def rejoin(
    costmap: Costmap, earlier: NDArray[np.float64], fresh: NDArray[np.float64]
) -> NDArray[np.float64] | None:
    """The fresh path's start and the earlier one's rest, if that is safe and about as cheap."""
    if not np.abs(earlier[-1] - fresh[-1]).max() < 1e-6:
        return None
    start = (float(fresh[0, 0]), float(fresh[0, 1]))
    nearest = nearest_index(earlier, start)
    ahead = np.concatenate([earlier[nearest:-1], fresh[-1:]])
    if safe_cost(costmap, ahead[1:] if len(ahead) > 1 else ahead, 0.0) == np.inf:
        return None
    ahead[0] = start
    so_far = running_cost(costmap, ahead)
    options = []
    for k in sorted({min(k, len(ahead) - 1) for k in LOOK_AHEAD}):
        cost, _ = walk(costmap, start, (float(ahead[k, 0]), float(ahead[k, 1])), MARGIN, INSCRIBED)
        options.append((round(cost + so_far[-1] - so_far[k], 6), k))
    cost, k = min(options)
    if cost > KEEP_WITHIN * running_cost(costmap, fresh)[-1]:
        return None
    return np.concatenate([ahead[:1], ahead[k:]])

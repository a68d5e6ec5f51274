"""Where a robot is on its path. Rejoining, "what is ahead" and arrival all ask here.

Progress is the length along the path, in the units of its points.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.segments import between, distance, nearest_share, point_at

AS_NEAR = (
    0.3  # metres; a pass of the path this much farther off than the nearest may be the robot's
)
BACKWARDS = 3.0  # how much less likely it is that the robot went a metre back than a metre on


@kernel
def locate(path: NDArray[np.float64], position: Point, earlier: float, as_near: float) -> float:
    """The progress of a robot whose last known progress was `earlier`.

    A path that loops or doubles back passes the robot several times. Of the passes that come about
    as near as any, it takes the one that the robot reaches soonest, so no stretch is ever skipped.
    """
    count = len(path) - 1
    away = np.empty(count)
    along = np.empty(count)
    length = 0.0
    for k in range(count):
        a, b = point_at(path, k), point_at(path, k + 1)
        share = nearest_share(position, a, b)
        away[k] = distance(position, between(a, b, share))
        along[k] = length + share * distance(a, b)
        length += distance(a, b)

    best = 0.0
    least_travel = np.inf
    near_enough = away.min() + as_near if count else 0.0
    for k in range(count):
        if away[k] <= near_enough and _is_a_pass(path, position, k):
            travel = max(along[k] - earlier, BACKWARDS * (earlier - along[k]))
            if travel < least_travel:
                best, least_travel = along[k], travel
    return best


@inlined
def _is_a_pass(path: NDArray[np.float64], position: Point, k: int) -> bool:
    """Whether the path comes locally nearest to the position on segment k, or at its start."""
    a, b = point_at(path, k), point_at(path, k + 1)
    share = nearest_share(position, a, b)
    if share == 1 or a == b:
        return k == len(path) - 2
    if share > 0:
        return True
    while k > 0 and point_at(path, k - 1) == a:
        k -= 1
    return k == 0 or nearest_share(position, point_at(path, k - 1), a) == 1


@kernel
def rest_of(path: NDArray[np.float64], progress: float) -> NDArray[np.float64]:
    """The path from this far along it. Its first row keeps the yaw of the segment that it is on."""
    for k in range(len(path) - 1):
        a, b = point_at(path, k), point_at(path, k + 1)
        length = distance(a, b)
        if progress < length - 1e-9:
            rest = path[k:].copy()
            rest[0, 0], rest[0, 1] = between(a, b, max(progress, 0.0) / length)
            return rest
        progress -= length
    return path[-1:].copy()


@kernel
def length_of(path: NDArray[np.float64]) -> float:
    """The length of a path of points or poses."""
    length = 0.0
    for k in range(len(path) - 1):
        length += distance(point_at(path, k), point_at(path, k + 1))
    return length


def heading_error(poses: NDArray[np.float64], yaw: float, progress: float, within: float) -> float:
    """The least angle from a yaw to any that the path turns through, this near to a progress."""
    steps = np.diff(poses[:, :2], axis=0, prepend=poses[:1, :2])
    along = np.hypot(*steps.T).cumsum()
    first = max(int(np.searchsorted(along, progress - within)) - 1, 0)
    last = int(np.searchsorted(along, progress + within, side="right"))
    yaws = np.unwrap(poses[first : last + 1, 2])
    from_the_middle = math.remainder(yaw - (yaws.max() + yaws.min()) / 2, math.tau)
    return max(abs(from_the_middle) - float(np.ptp(yaws)) / 2, 0.0)


def ahead(poses: ArrayLike, position: ArrayLike) -> NDArray[np.float64]:
    """The rest of a path in metres, for a robot whose progress on it is not otherwise known."""
    path = np.array(poses, float, order="C")
    x, y = np.asarray(position, float)[:2].tolist()
    return rest_of(path, locate(path, (x, y), 0.0, AS_NEAR))

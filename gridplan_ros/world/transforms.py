"""Frames and their recent history. It stands in for tf2_ros, which needs a ROS install.

A rigid transform is a 4 x 4 matrix. Nothing here calls np.linalg: with numpy 1.26, one solve a
second keeps an OpenBLAS thread spinning on an eighth of a core.
"""

import bisect
import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.errors import TransformError
from gridplan_ros.world.messages import frame_name, seconds

HISTORY = 10.0  # seconds, as in tf2
MOST_SAMPLES = 20_000  # of one frame
MOST_AHEAD = 5.0  # seconds; localisers date their transforms ahead, but not this far
REWIND = 1.0  # seconds; a longer step back in time is a new run, not a late message
SHORTEST_QUATERNION = 1e-6

_time_of = attrgetter("time")


class Sample(NamedTuple):
    """A frame's place in its parent."""

    time: float  # infinite for a static transform
    parent: str
    position: Sequence[float]  # x, y, z
    quaternion: Sequence[float]  # x, y, z, w, of any length


def rigid(position: Sequence[float], quaternion: Sequence[float]) -> NDArray[np.float64]:
    """A pose in space as a matrix. A quaternion of all zeros does not turn."""
    length = math.hypot(*quaternion) or 1.0
    x, y, z, w = (value / length for value in quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), position[0]],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), position[1]],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), position[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def flattened(matrix: NDArray[np.float64]) -> Pose:
    """A pose in space as seen from above: where it is, and where its x axis points."""
    return float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0])


class Transforms:
    """Takes tf2_msgs/TFMessage, and says where one frame is in another.

    A link joins a frame to its parent, and goes by the name of that frame.
    """

    def __init__(self) -> None:
        self._links: dict[str, list[Sample]] = {}  # each in order of time, and never empty

    def add(self, message: Any, static: bool) -> None:
        """Store a message's transforms. Like tf2, it ignores those that are not finite."""
        for stamped in message.transforms:
            shift = stamped.transform.translation
            turn = stamped.transform.rotation
            position = (shift.x, shift.y, shift.z)
            quaternion = (turn.x, turn.y, turn.z, turn.w)
            finite = math.isfinite(sum(position + quaternion))
            if finite and math.hypot(*quaternion) > SHORTEST_QUATERNION:
                time = math.inf if static else seconds(stamped.header.stamp)
                sample = Sample(time, frame_name(stamped.header.frame_id), position, quaternion)
                _insert(self._links.setdefault(frame_name(stamped.child_frame_id), []), sample)

    def restart_at(self, time: float) -> None:
        """The clock has jumped back to this time, so forget the samples of the run before."""
        for link, history in list(self._links.items()):
            history[:] = [s for s in history if s.time == math.inf or abs(s.time - time) <= REWIND]
            if not history:
                del self._links[link]

    def last_heard(self, frame: str, target: str) -> float | None:
        """The time up to which two frames are joined: infinite if static, None if they are not."""
        chains = self._chains(frame, target)
        if chains is None:
            return None
        times = [self._links[link][-1].time for chain in chains for link in chain]
        return min(times, default=math.inf)

    def moving_links(self, frame: str, target: str) -> dict[str, float]:
        """The links between two frames that are not static, with their oldest samples' times."""
        chains = self._chains(frame, target) or ()
        oldest = {link: self._links[link][0].time for chain in chains for link in chain}
        return {link: time for link, time in oldest.items() if time < math.inf}

    def matrix(self, frame: str, target: str, time: float, tolerance: float) -> NDArray[np.float64]:
        """Where `frame` is in `target` at a time, from samples within `tolerance` of it."""
        chains = self._chains(frame, target)
        if chains is None:
            raise TransformError(f"no transform joins the frames '{frame}' and '{target}'")
        frame_in_ancestor = self._along(chains[0], time, tolerance)
        target_in_ancestor = self._along(chains[1], time, tolerance)
        return _inverse(target_in_ancestor) @ frame_in_ancestor

    def pose(self, frame: str, target: str, time: float, tolerance: float) -> Pose:
        """The same, flattened."""
        return flattened(self.matrix(frame, target, time, tolerance))

    def _along(self, chain: list[str], time: float, tolerance: float) -> NDArray[np.float64]:
        matrix = np.eye(4)
        for link in chain:
            matrix = _at(link, self._links[link], time, tolerance) @ matrix
        return matrix

    def _chains(self, frame: str, target: str) -> tuple[list[str], list[str]] | None:
        """The links from each of two frames up to their nearest common ancestor."""
        from_frame = self._ancestry(frame)
        from_target = self._ancestry(target)
        for steps, ancestor in enumerate(from_frame):
            if ancestor in from_target:
                return from_frame[:steps], from_target[: from_target.index(ancestor)]
        return None

    def _ancestry(self, frame: str) -> list[str]:
        """A frame, its parent and so on, up to the root or once round a loop."""
        frames = [frame]
        while frames[-1] in self._links and frames[-1] not in frames[:-1]:
            frames.append(self._links[frames[-1]][-1].parent)
        return frames


def _insert(history: list[Sample], sample: Sample) -> None:
    if history:
        newest = history[-1]
        rewound = sample.time <= newest.time - REWIND
        if rewound or sample.time == math.inf or sample.parent != newest.parent:
            history.clear()
    bisect.insort(history, sample, key=_time_of)
    expired = sample.time - HISTORY  # one sample from before then stays, to interpolate from
    while len(history) > MOST_SAMPLES or (len(history) > 1 and history[1].time < expired):
        del history[0]


def _at(link: str, history: list[Sample], time: float, tolerance: float) -> NDArray[np.float64]:
    """A link at a time. A time of zero means the newest sample, as in tf2."""
    oldest = history[0]
    newest = history[-1]
    name = f"the transform from '{newest.parent}' to '{link}'"
    if time - newest.time > tolerance:
        raise TransformError(
            f"{name} is {time - newest.time:.2f} s old, over transform_tolerance ({tolerance:g} s)"
        )
    if time <= 0 or time >= newest.time or newest.time == math.inf:
        return rigid(newest.position, newest.quaternion)
    if time > oldest.time:
        later = bisect.bisect(history, time, key=_time_of)
        return _between(history[later - 1], history[later], time)
    just_begun = newest.time - oldest.time < HISTORY
    if oldest.time - time > max(tolerance, MOST_AHEAD if just_begun else 0):
        raise TransformError(f"{name} starts {oldest.time - time:.1f} s after the time asked for")
    return rigid(oldest.position, oldest.quaternion)


def _between(before: Sample, after: Sample, time: float) -> NDArray[np.float64]:
    share = (time - before.time) / (after.time - before.time)
    positions = zip(before.position, after.position, strict=True)
    quaternions = list(zip(before.quaternion, after.quaternion, strict=True))
    short_way = math.copysign(1, sum(a * b for a, b in quaternions))  # q and -q are one turn
    return rigid(
        [a + share * (b - a) for a, b in positions],
        [a + share * (short_way * b - a) for a, b in quaternions],
    )


def _inverse(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    inverse = np.eye(4)
    inverse[:3, :3] = matrix[:3, :3].T
    inverse[:3, 3] = -inverse[:3, :3] @ matrix[:3, 3]
    return inverse

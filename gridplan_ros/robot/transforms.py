"""Frames and their recent history. It stands in for tf2_ros, which needs a ROS install."""

import bisect
import math
import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import TransformError
from gridplan_ros.robot.messages import Pose, frame_name, seconds

HISTORY = 10.0  # seconds, as in tf2
MOST_SAMPLES = 20_000  # of one frame
MOST_AHEAD = 5.0  # seconds; localisers date their transforms ahead, but not this far
REWIND = 1.0  # a sample this much older than its frame's newest means that time has gone back


class Sample(NamedTuple):
    """A frame's place in its parent."""

    time: float  # NaN for a static transform
    parent: str
    values: tuple[float, ...]  # x, y, z, then the quaternion's x, y, z, w


class Transforms:
    """Takes tf2_msgs/TFMessage, and says where one frame is in another. Safe between threads."""

    def __init__(self) -> None:
        self._history: dict[str, list[Sample]] = {}
        self._lock = threading.Lock()

    def add(self, message: Any, static: bool) -> None:
        """Store a message's transforms. Like tf2, it ignores those that are not finite."""
        with self._lock:
            for stamped in message.transforms:
                t, q = stamped.transform.translation, stamped.transform.rotation
                values = (t.x, t.y, t.z, q.x, q.y, q.z, q.w)
                if math.isfinite(sum(values)) and math.hypot(*values[3:]) > 1e-6:
                    time = math.nan if static else seconds(stamped.header.stamp)
                    sample = Sample(time, frame_name(stamped.header.frame_id), values)
                    _insert(
                        self._history.setdefault(frame_name(stamped.child_frame_id), []), sample
                    )

    def last_heard(self, frame: str, target: str) -> float | None:
        """The time up to which two frames are joined: infinite if static, None if they are not."""
        with self._lock:
            chains = self._chains(frame, target)
            if chains is None:
                return None
            times = [self._history[link][-1].time for link in chains[0] + chains[1]]
            return min((time for time in times if not math.isnan(time)), default=math.inf)

    def pose(self, frame: str, target: str, time: float, tolerance: float) -> Pose:
        """Where `frame` is in `target` at a time, from samples within `tolerance` of it."""
        with self._lock:
            chains = self._chains(frame, target)
            if chains is None:
                raise TransformError(f"no transform joins the frames '{frame}' and '{target}'")
            matrices = [np.eye(4), np.eye(4)]
            for side, chain in enumerate(chains):
                for link in chain:
                    values = _at(link, self._history[link], time, tolerance)
                    matrices[side] = _matrix(values) @ matrices[side]
        m = np.linalg.solve(matrices[1], matrices[0])
        return float(m[0, 3]), float(m[1, 3]), math.atan2(m[1, 0], m[0, 0])

    def _chains(self, *ends: str) -> list[list[str]] | None:
        """For both ends, the frames from there up to but without their common ancestor."""
        chains = [[end] for end in ends]
        for chain in chains:
            while chain[-1] in self._history and chain[-1] not in chain[:-1]:
                chain.append(self._history[chain[-1]][-1].parent)
        common = next((frame for frame in chains[0] if frame in chains[1]), None)
        return None if common is None else [chain[: chain.index(common)] for chain in chains]


def _insert(history: list[Sample], sample: Sample) -> None:
    newest = history[-1] if history else sample
    if newest.parent != sample.parent or not sample.time > newest.time - REWIND:
        history.clear()
    bisect.insort(history, sample, key=lambda known: known.time)
    while len(history) > MOST_SAMPLES or (history[1:2] and history[1].time < sample.time - HISTORY):
        del history[0]


def _at(frame: str, history: list[Sample], time: float, tolerance: float) -> NDArray[np.float64]:
    oldest, newest = history[0], history[-1]
    name = f"the transform from '{newest.parent}' to '{frame}'"
    if time - newest.time > tolerance:
        raise TransformError(
            f"{name} is {time - newest.time:.2f} s old, over transform_tolerance ({tolerance:g} s)"
        )
    if time > 0 and oldest.time - time > max(MOST_AHEAD, tolerance):
        raise TransformError(f"{name} starts {oldest.time - time:.1f} s after the time asked for")
    if not oldest.time < time < newest.time:
        return np.array((oldest if 0 < time <= oldest.time else newest).values)
    k = bisect.bisect(history, time, key=lambda known: known.time)
    before, after = np.array(history[k - 1].values), np.array(history[k].values)
    after[3:] *= math.copysign(1, before[3:] @ after[3:])
    share = (time - history[k - 1].time) / (history[k].time - history[k - 1].time)
    return np.asarray(before + share * (after - before))


def _matrix(values: NDArray[np.float64]) -> NDArray[np.float64]:
    x, y, z, w = values[3:] / math.hypot(*values[3:])
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = values[:3]
    return matrix

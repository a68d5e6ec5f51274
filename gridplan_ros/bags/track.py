"""The track that a robot drove, split into legs at its stops."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.bags.headings import facing_along
from gridplan_ros.base.geometry import Pose

STILL = 0.1  # metres. A robot has stopped if it stays this near one place
STOP_NS = 2 * 10**9  # for this long.
SHORTEST_LEG = 1.0  # metres between a leg's ends
SHORTEST_JUMP = 1.0  # metres. A step is a jump of the localiser if it is longer than this,
JUMP_FACTOR = 3  # and this many times longer than the step before it.
RETURN_SHARE = 0.5  # a drive that ends within this share of its greatest distance turned back


class Leg(NamedTuple):
    """A drive from one stop to the next."""

    began_ns: int
    poses: NDArray[np.float64]  # [n, 3]


class _Sample(NamedTuple):
    time_ns: int
    pose: Pose


class Track:
    """Takes poses in order of time, and gives each leg once the robot has moved on from its end."""

    def __init__(self) -> None:
        self._moves: list[_Sample] = []  # at least STILL apart, so that jitter adds no length
        self._resting: list[_Sample] = []  # the latest sample since then, if there is one
        self._last_step = 0.0
        self._has_yaws = False  # a source of positions alone gives 0 for ever

    def add(self, time_ns: int, pose: Pose) -> list[Leg]:
        """The legs that this pose completes."""
        sample = _Sample(time_ns, pose)
        self._has_yaws |= pose[2] != 0
        if not self._moves:
            self._moves = [sample]
            return []
        step = _apart(sample, self._moves[-1])
        if step < STILL:
            self._resting = [sample]
            return []
        legs = []
        if step > max(SHORTEST_JUMP, JUMP_FACTOR * self._last_step):
            legs = self.finish()
        elif time_ns - self._moves[-1].time_ns >= STOP_NS:
            so_far = self._moves + self._resting
            legs = _legs(so_far, self._has_yaws)
            if legs or len(self._moves) == 1:  # a shorter move becomes part of the next leg
                self._moves = so_far[-1:]
        self._moves.append(sample)
        self._resting = []
        self._last_step = step
        return legs

    def finish(self) -> list[Leg]:
        """The legs of the drive that is under way."""
        samples = self._moves + self._resting
        self._moves = []
        self._resting = []
        return _legs(samples, self._has_yaws)


def _legs(samples: Sequence[_Sample], has_yaws: bool) -> list[Leg]:
    """A drive that turns back is split where it is furthest out: its ends would tell nothing."""
    legs = []
    pending = [samples] if samples else []
    while pending:
        part = pending.pop()
        away = [_apart(sample, part[0]) for sample in part]
        furthest = int(np.argmax(away))
        if away[furthest] >= SHORTEST_LEG and away[-1] < RETURN_SHARE * away[furthest]:
            pending += [part[furthest:], part[: furthest + 1]]
        elif away[-1] >= SHORTEST_LEG:
            poses = np.array([sample.pose for sample in part])
            legs.append(Leg(part[0].time_ns, poses if has_yaws else facing_along(poses)))
    return legs


def _apart(a: _Sample, b: _Sample) -> float:
    return math.dist(a.pose[:2], b.pose[:2])

"""A bag's messages, played into a WorldState, and the goals, plans and poses that they hold."""

import math
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rosbags.serde import SerdeError
from tqdm import tqdm

from gridplan_ros.bags import types
from gridplan_ros.bags.reader import Bag
from gridplan_ros.bags.topics import Topics, choose_map
from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.world.cdr import without_poses
from gridplan_ros.world.messages import seconds
from gridplan_ros.world.world_state import WorldState

OTHER_CLOCK = 60.0  # seconds; stamps this far from their time of recording follow a simulator
MOST_HELD = 1000  # events that wait for the first map
MOST_NOTES = 20
QUATERNION = 32  # bytes, with which both a goal and a plan end
_BAD_MESSAGE = (GridplanError, SerdeError, struct.error, ValueError, AssertionError, IndexError)


class Event(NamedTuple):
    """A goal or a recorded plan."""

    logged_ns: int
    now: float  # the robot's clock
    message: Any  # a PoseStamped, or a Path without its poses
    poses: NDArray[np.float64] | None  # of a Path
    has_end_yaw: bool  # false if the goal's quaternion, or the plan's last, is all zeros


def first_map(path: Path) -> tuple[GridMap, str]:
    """A bag's first map, and its frame."""
    with Bag(path) as bag:
        plain = {topic: kind for topic, kind in bag.types.items() if not topic.endswith("costmap")}
        world = WorldState()
        for _ in Player(bag, Topics(map=choose_map(plain)), world).play():
            if world.grid is not None:
                break
        return world.require_grid(), world.frame


class Player:
    """Feeds some of a bag's topics to a WorldState. Bad messages go to the bag's notes."""

    def __init__(self, bag: Bag, topics: Topics, world: WorldState) -> None:
        self._bag = bag
        self._topics = topics
        self._world = world
        self._logged = 0.0  # seconds, when the latest message was recorded
        self._tf_lag = 0.0  # seconds from a transform's stamp to its recording
        self._held: list[Event] = []
        self._skipped = Counter[tuple[str, str]]()  # by topic and reason

    def play(self, end_ns: float = math.inf) -> Iterator[int]:
        """Take in one message after another, and give the time at which each was recorded."""
        topics = {*astuple(self._topics)} - {""}
        total = sum(self._bag.counts[topic] for topic in topics)
        messages = self._bag.messages(topics)
        for logged_ns, topic, data in tqdm(messages, "messages", total, leave=False, disable=None):
            if logged_ns > end_ns:
                break
            self._logged = logged_ns * 1e-9
            try:
                self._take(logged_ns, topic, data)
            except _BAD_MESSAGE as error:
                is_ours = isinstance(error, GridplanError)
                self._skipped[topic, str(error) if is_ours else "they cannot be decoded"] += 1
            yield logged_ns
        for (topic, reason), count in self._skipped.most_common(MOST_NOTES):
            self._bag.notes.append(f"skipped {count} on {topic}: {reason}")

    def events(self) -> Iterator[Event]:
        """Each goal and plan, in the world of its moment. As in the node, they wait for a map."""
        for _ in self.play():
            if self._world.grid is not None:
                yield from self._held
                self._held.clear()

    def now(self, stamp: float = 0.0) -> float:
        """The robot's time: that of the recording, unless the robot ran on a clock of its own."""
        if abs(self._tf_lag) < OTHER_CLOCK:
            return self._logged
        estimate = self._logged - self._tf_lag
        if stamp and abs(estimate - stamp) < OTHER_CLOCK:
            return stamp
        world = self._world
        heard = world.transforms.last_heard(world.frames.robot_base_frame, world.frame)
        return min(heard or math.inf, estimate)

    def _take(self, logged_ns: int, topic: str, data: bytes) -> None:
        topics = self._topics
        world = self._world
        poses = None
        has_end_yaw = any(data[-QUATERNION:])
        if topic == topics.plan:
            data, poses = without_poses(data)
        message: Any = types.STORE.deserialize_cdr(data, self._bag.types[topic])
        if topic in (topics.tf, topics.tf_static):
            world.transforms.add(message, static=topic == topics.tf_static)
            if topic == topics.tf and message.transforms:
                self._tf_lag = self._logged - seconds(message.transforms[0].header.stamp)
        elif topic == topics.map:
            world.take_map(message)
        elif topic == topics.updates:
            world.take_update(message)
        elif topic == topics.pose:
            if self._bag.types[topic] == types.STAMPED_POSE:  # give it an estimate's `pose.pose`
                message = SimpleNamespace(header=message.header, pose=message)
            world.take_estimate(message, self._logged)
        elif topic == topics.initial_pose:
            world.take_initial(message)
        elif len(self._held) < MOST_HELD:
            now = self.now(seconds(message.header.stamp))
            self._held.append(Event(logged_ns, now, message, poses, has_end_yaw))
        else:
            self._skipped[topic, "no map had been recorded"] += 1

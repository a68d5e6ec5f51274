"""A bag's messages, played into a scene. What is left over is its goals and its recorded plans."""

import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rosbags.serde import SerdeError

from gridplan_ros.bags import types
from gridplan_ros.bags.reader import Bag
from gridplan_ros.bags.topics import Topics, choose_map
from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.robot.cdr import without_poses
from gridplan_ros.robot.messages import seconds
from gridplan_ros.robot.world_state import WorldState

OTHER_CLOCK = 60.0  # seconds; stamps this far from their time of recording follow a simulator
MOST_HELD = 1000  # events that wait for the first map
_BAD_MESSAGE = (GridplanError, SerdeError, struct.error, ValueError, AssertionError, IndexError)


class Event(NamedTuple):
    """A goal or a recorded plan."""

    logged_ns: int
    now: float  # the robot's clock
    message: Any  # a PoseStamped, or a Path without its poses
    poses: NDArray[np.float64] | None  # of a Path


def first_map(path: Path) -> tuple[GridMap, str]:
    """A bag's first map, and its frame."""
    with Bag(path) as bag:
        plain = {topic: kind for topic, kind in bag.types.items() if not topic.endswith("costmap")}
        scene, topic = WorldState(), choose_map(plain)
        for _ in events(bag, Topics(topic, *[""] * 7), scene, until_map=True):
            pass
        return scene.require_grid(), scene.frame


def events(bag: Bag, topics: Topics, scene: WorldState, until_map: bool = False) -> Iterator[Event]:
    """Each event, with the scene as it was at that moment. Bad messages go to the bag's notes."""
    skipped, held, tf_lag = Counter[tuple[str, str]](), list[Event](), 0.0
    for logged_ns, topic, data in bag.messages({*astuple(topics)} - {""}):
        logged, poses = logged_ns * 1e-9, None
        try:
            if topic == topics.plan:
                data, poses = without_poses(data)
            message: Any = types.STORE.deserialize_cdr(data, bag.types[topic])
            if topic in (topics.tf, topics.tf_static):
                scene.transforms.add(message, static=topic == topics.tf_static)
                if topic == topics.tf and message.transforms:
                    tf_lag = logged - seconds(message.transforms[0].header.stamp)
            elif topic == topics.map:
                scene.take_map(message)
            elif topic == topics.updates:
                scene.take_update(message)
            elif topic == topics.pose:
                scene.take_estimate(message, logged)
            elif topic == topics.initial_pose:
                scene.take_initial(message)
            elif len(held) < MOST_HELD:
                now = _clock(scene, logged, tf_lag, seconds(message.header.stamp))
                held.append(Event(logged_ns, now, message, poses))
            else:
                skipped[topic, "no map had been recorded"] += 1
        except _BAD_MESSAGE as error:
            reason = str(error) if isinstance(error, GridplanError) else "they cannot be decoded"
            skipped[topic, reason] += 1
        if scene.grid is not None:  # like the node, a goal before any map waits for the first
            yield from held
            held.clear()
            if until_map:
                break
    bag.notes += [f"skipped {n} on {topic}: {why}" for (topic, why), n in skipped.most_common(20)]


def _clock(scene: WorldState, logged: float, tf_lag: float, stamp: float) -> float:
    """The robot's time: that of the recording, unless the robot ran on a clock of its own."""
    if abs(tf_lag) < OTHER_CLOCK:
        return logged
    if abs(logged - tf_lag - stamp) < OTHER_CLOCK and stamp:
        return stamp
    heard = scene.transforms.last_heard(scene.frames.robot_base_frame, scene.frame)
    return min(heard or np.inf, logged - tf_lag)

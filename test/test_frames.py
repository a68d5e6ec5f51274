"""Frames, time, and the order of map messages, without ROS."""

from contextlib import suppress
from types import SimpleNamespace as Fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gridplan_ros.bags.writer import build, header_at, pose_message, transform_message
from gridplan_ros.errors import MapError, TransformError
from gridplan_ros.world.map_stream import MapStream
from gridplan_ros.world.transforms import Transforms
from gridplan_ros.world.world_state import WorldState


@given(st.integers(0, 2**32).map(np.random.default_rng))
def test_chains_in_three_dimensions_agree_with_scipy(rng):
    tree, world = Transforms(), {"f0": np.eye(4)}
    for k in range(1, 6):
        parent, link, turn = f"f{rng.integers(k)}", np.eye(4), rng.normal(size=4)
        link[:3, :3], link[:3, 3] = Rotation.from_quat(turn).as_matrix(), rng.normal(size=3)
        message = transform_message(0, f"/{parent}", f"f{k}", (*link[:2, 3], 0))
        placed = message.transforms[0].transform
        placed.translation.z = link[2, 3]
        placed.rotation.x, placed.rotation.y, placed.rotation.z, placed.rotation.w = turn
        tree.add(message, static=True)
        world[f"f{k}"] = world[parent] @ link
    a, b = rng.choice(list(world), 2)
    m = np.linalg.inv(world[b]) @ world[a]
    assert tree.pose(a, b, 77, 0) == pytest.approx(
        (*m[:2, 3], np.arctan2(m[1, 0], m[0, 0])), abs=1e-9
    )


def test_times_are_interpolated_and_bounded():
    tree = Transforms()
    for second, pose in ((100, (0, 0, 3.0)), (101, (2, 0, -3.0))):
        tree.add(transform_message(second * 10**9, "map", "base", pose), static=False)
    assert np.abs(tree.pose("base", "map", 100.5, 0)) == pytest.approx((1, 0, np.pi))
    assert tree.pose("base", "map", 101.2, 0.3)[0] == 2
    for time, cause in ((101.4, "old"), (50, "after")):
        with pytest.raises(TransformError, match=cause):
            tree.pose("base", "map", time, 0.3)


def test_a_loop_of_frames_is_no_transform():
    tree = Transforms()
    for ends in ("ab", "ba"):
        tree.add(transform_message(0, *ends, (1, 0, 0)), static=True)
    with pytest.raises(TransformError, match="no transform"):
        tree.pose("a", "map", 0, 1)


def link(world, time, parent, child, position, quaternion=(0, 0, 0, 1)):
    """Give the world one transform, which is static if the time is None."""
    message = transform_message(round((time or 0) * 1e9), parent, child, (*position[:2], 0))
    transform = message.transforms[0].transform
    transform.translation.z = position[2] if len(position) > 2 else 0
    transform.rotation = build("geometry_msgs/Quaternion", *quaternion)
    world.transforms.add(message, static=time is None)


def stamped(time, frame, position, quaternion=(0, 0, 0, 1)):
    point = build("geometry_msgs/Point", *position)
    pose = build("geometry_msgs/Pose", point, build("geometry_msgs/Quaternion", *quaternion))
    return build("geometry_msgs/PoseStamped", header_at(round(time * 1e9), frame), pose)


def estimate(time, x):
    pose = build("geometry_msgs/PoseWithCovariance", pose_message(x, 0, 0), np.zeros(36))
    return build("geometry_msgs/PoseWithCovarianceStamped", header_at(time * 10**9, "map"), pose)


@given(st.integers(0, 2**32).map(np.random.default_rng))
def test_a_pose_in_a_tilted_frame_is_flattened_last(rng):
    world = WorldState()
    mount, attitude = (Rotation.from_quat(rng.normal(size=4)) for _ in range(2))
    offset, point = rng.normal(size=(2, 3))
    link(world, None, "map", "camera", offset, mount.as_quat())

    def seen_from_above(point, attitude):
        heading = (mount * attitude).apply([1, 0, 0])
        return (*(offset + mount.apply(point))[:2], np.arctan2(heading[1], heading[0]))

    located = world.locate(stamped(0, "camera", point, attitude.as_quat()), 5)
    assert located == pytest.approx(seen_from_above(point, attitude))
    on_plane = seen_from_above([*point[:2], 0], Rotation.from_euler("z", 0.7))
    assert world.place((*point[:2], 0.7), "camera", 5) == pytest.approx(on_plane)


def drive(world, seconds):
    """A robot at 1 m/s along x from time 100, with odom 2 m up the map and a dock fixed in odom."""
    link(world, None, "odom", "dock", (5, 0))
    link(world, None, "base_footprint", "base_link", (0, 0))
    link(world, None, "base_link", "camera", (0, 0))
    for time in np.arange(100, 100.1 + seconds, 0.5):
        link(world, time, "map", "odom", (0, 2))
        link(world, time, "odom", "base_footprint", (time - 100, 0))


@pytest.mark.parametrize("age", [1, 12, 16, 300])
@pytest.mark.parametrize(("frame", "x"), [("odom", 3), ("dock", 8)])
def test_a_goal_in_a_frame_that_stands_still_outlives_its_stamp(age, frame, x):
    world = WorldState()
    drive(world, age)
    assert world.locate(stamped(100, frame, (3, 0, 0)), 100 + age) == pytest.approx((x, 2, 0))


@pytest.mark.parametrize("frame", ["base_footprint", "base_link", "camera"])
def test_a_goal_in_a_frame_on_the_robot_is_never_moved_along_with_it(frame):
    world = WorldState()
    drive(world, 13)
    assert world.locate(stamped(105, frame, (3, 0, 0)), 113) == pytest.approx((8, 2, 0))
    with pytest.raises(TransformError, match="after the time asked for"):
        world.locate(stamped(100, frame, (3, 0, 0)), 113)


def test_a_robot_fixed_to_the_maps_only_child_does_not_stand_still():
    world = WorldState()
    link(world, None, "base_footprint", "base_link", (0, 0))
    link(world, 200, "map", "base_footprint", (1, 1))
    with pytest.raises(TransformError, match="after the time asked for"):
        world.locate(stamped(100, "base_footprint", (3, 0, 0)), 200)


@pytest.mark.parametrize("later", [7, 99, 101])
@pytest.mark.parametrize("tf_resumes", [True, False])
def test_no_pose_survives_a_jump_back_of_the_clock(later, tf_resumes):
    world = WorldState()
    world.take_initial(estimate(1, 7))
    link(world, 100, "map", "base_link", (9, 0))
    world.take_estimate(estimate(100, 9), 100)
    world.take_time(100)
    if tf_resumes:
        link(world, 5, "map", "base_link", (1, 0))
    world.take_time(5)
    assert not tf_resumes or world.robot_pose(5)[0] == 1
    world.take_time(later)
    with pytest.raises(TransformError):
        world.robot_pose(later)
    world.take_estimate(estimate(later, 2), later)
    assert world.robot_pose(later)[0] == 2


def test_an_estimate_latched_in_an_earlier_run_does_not_replace_stale_tf():
    world = WorldState()
    world.take_estimate(estimate(100, 9), 5)
    link(world, 5, "map", "base_link", (1, 0))
    with pytest.raises(TransformError, match="s old"):
        world.robot_pose(7)


@given(st.integers(0, 2**32).map(np.random.default_rng))
def test_maps_and_updates_count_in_the_order_of_sending_however_the_topics_interleave(rng):
    maps, updates = [], []
    for sent in range(1, 12):
        if sent == 1 or rng.random() < 0.3:
            cells = rng.integers(101, size=rng.integers(2, 6, 2), dtype=np.int8)
            height, width = cells.shape
            info = Fields(width=width, height=height, resolution=1, origin=pose_message(0, 0, 0))
            maps.append((Fields(header=header_at(0, "map"), info=info, data=cells.tobytes()), sent))
        else:
            y, x = rng.integers(cells.shape)
            cells[y, x] = rng.integers(101)
            updates.append((Fields(x=x, y=y, width=1, height=1, data=cells[y, x].tobytes()), sent))
    world = WorldState()
    stream = MapStream(world)
    for is_map in rng.permutation([True] * len(maps) + [False] * len(updates)):
        if is_map:
            stream.take_map(*maps.pop(0))
        else:
            with suppress(MapError):  # it has overtaken a map that is larger than this one
                stream.take_update(*updates.pop(0))
    np.testing.assert_array_equal(world.grid.occupancy, cells)

"""Transforms, and the user's Nav2 parameters file."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gridplan_ros.bags.writer import transform_message
from gridplan_ros.errors import ParameterError, TransformError
from gridplan_ros.robot.transforms import Transforms
from gridplan_ros.ros.nav2.user_file import split_settings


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


FILE = """
/**:
  ros__parameters: {use_sim_time: true}
r1:
  planner_server:
    ros__parameters: {GridBased: {tolerance: 0.1}}
  local_costmap/local_costmap:
    ros__parameters: {robot_base_frame: wrong}
  global_costmap:
    global_costmap:
      ros__parameters:
        update_frequency: 5.0
        publish_frequency: 0.0
        robot_base_frame: base_footprint
        footprint: "[[0.3, 0.4], [0.3, -0.4], [-0.1, 0]]"
        obstacles: {scan: {topic: <robot_namespace>/scan}}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_users_blocks_reach_our_two_nodes(tmp_path, encoding):
    (tmp_path / "p.yaml").write_bytes(FILE.replace("\n", "\r\n").encode(encoding))
    server, costmap = split_settings(tmp_path / "p.yaml", "/r1", "/r1")
    assert server == {
        "use_sim_time": True,
        "GridBased.tolerance": 0.1,
        "costmap_max_age": 3.0,
        "robot_radius": 0.5,
        "robot_base_frame": "base_footprint",
        "transform_tolerance": 0.3,
    }
    assert costmap["always_send_full_costmap"]
    assert costmap["publish_frequency"] > 0
    assert (costmap["map_topic"], costmap["obstacles.scan.topic"]) == ("/r1/map", "/r1/scan")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("global_", "other_", "no global_costmap"),
        ("5.0", "0.0", "update_frequency"),
        ("[-0.1, 0]", "[1]", "footprint"),
        ("r1:", "r1: [", "cannot read"),
    ],
)
def test_a_bad_file_is_named(tmp_path, old, new, cause):
    (tmp_path / "p.yaml").write_text(FILE.replace(old, new))
    with pytest.raises(ParameterError, match=cause):
        split_settings(tmp_path / "p.yaml", "/r1", "/r1")

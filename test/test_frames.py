"""Transforms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gridplan_ros.bags.writer import transform_message
from gridplan_ros.errors import TransformError
from gridplan_ros.robot.transforms import Transforms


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

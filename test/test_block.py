"""What the plugin makes of its block, and of the costmap's footprint."""

import json
import math

import numpy as np
import pytest

from gridplan_ros.errors import ParameterError
from gridplan_ros.nav2.block import Block, declarations
from gridplan_ros.nav2.footprint import body_parameters
from support.smac_blocks import MIXED, OF_2D, OF_HYBRID, OF_LATTICE


def declared(written):
    """The node's parameters, once the plugin has declared them."""
    return {each.name: each.default for each in declarations(written)} | written


def steering(written):
    got = Block.of(declared(written)).for_body({"robot_radius": 0.2})
    return got.minimum_turning_radius, got.allow_reverse, got.cost_travel_multiplier


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (OF_2D, (0, False, 1.5)),
        (OF_2D | {"motion_model_for_search": "MOORE", "smooth_path": True}, (0, False, 1.5)),
        (OF_HYBRID, (0.8, False, 3)),
        (OF_HYBRID | {"motion_model_for_search": "REEDS_SHEPP"}, (0.8, True, 3)),
        (OF_HYBRID | {"cost_travel_multiplier": 1.0}, (0.8, False, 3)),
        (OF_HYBRID | {"rotation_penalty": 5.0}, (0.8, False, 3)),  # the same robot either way
        (OF_HYBRID | {"use_astar": False}, (0.8, False, 3)),
        (OF_LATTICE, (0.5, False, 3)),
        (OF_LATTICE | {"lattice_filepath": "", "allow_reverse_expansion": True}, (0.5, True, 3)),
        (OF_LATTICE | {"minimum_turning_radius": 1}, (1, False, 3)),
        ({"angle_quantization_bins": 72, "allow_reverse": True}, (0.4, True, 2)),
        ({"change_penalty": 0.1, "minimum_turning_radius": 1.0}, (1, False, 2)),
        ({"use_astar": True, "minimum_turning_radius": 1.0}, (1, False, 2)),
        ({"use_astar": True, "how_many_corners": 8}, (0, False, 4)),
        ({"cost_penalty": 1.0, "allow_reverse": True}, (0, True, 1)),
    ],
)
def test_a_block_that_can_mean_only_one_robot_needs_only_its_plugin_line_changed(written, meant):
    assert steering(written) == meant
    assert steering(declared(written)) == meant  # as `ros2 param dump` would write it


@pytest.mark.parametrize(("model", "radius"), [("ackermann", 1.5), ("diff", 0), ("omni", 0)])
def test_a_lattice_file_gives_the_radius(tmp_path, model, radius):
    about = {"motion_model": model, "turning_radius": 1.5}
    (tmp_path / "l.json").write_text(json.dumps({"lattice_metadata": about}))
    file = {"lattice_filepath": str(tmp_path / "l.json")}
    assert steering(OF_LATTICE | file) == (radius, False, 3)
    with pytest.raises(ParameterError, match=r"radius of 0.8 m; as Smac Lattice's \(lattice_file"):
        steering(OF_HYBRID | file)


@pytest.mark.parametrize(
    ("written", "named"),
    [
        (MIXED, ["motion_model_for_search", "rotation_penalty", "cost_travel_multiplier"]),
        (MIXED | {"motion_model_for_search": "MOORE"}, ["Smac 2D's (motion_model_for_search"]),
        (
            OF_HYBRID | OF_LATTICE | {"motion_model_for_search": "REEDS_SHEPP"},
            ["0.8 m and reverses", "allow_reverse_expansion"],
        ),
        (OF_HYBRID | {"w_euc_cost": 1.0}, ["Theta*'s (w_euc_cost) the robot turns on the spot"]),
        (OF_2D | {"change_penalty": 0.1}, ["change_penalty", "Set minimum_turning_radius"]),
        (
            {"motion_model_for_search": "MOORE", "minimum_turning_radius": 0.4},
            ["motion_model_for_search", "minimum_turning_radius"],
        ),
    ],
)
def test_an_ambiguous_block_is_refused_with_its_conflict(written, named):
    with pytest.raises(ParameterError, match="ambiguous") as refusal:
        steering(written)
    assert [words for words in named if words not in str(refusal.value)] == []


@pytest.mark.parametrize(
    ("written", "tolerance", "seconds"),
    [
        ({"use_astar": True}, 0.5, 0),
        ({"how_many_corners": 8}, 0, 0),
        ({"how_many_corners": 8, "tolerance": 0.3}, 0.3, 0),
        (OF_HYBRID, 0.25, 5),
        (OF_LATTICE, 0.25, 5),
    ],
)
def test_a_block_that_shows_its_planner_has_that_planner_s_defaults(written, tolerance, seconds):
    got = Block.of(declared(written)).planner
    assert (got.tolerance, got.max_planning_time) == (tolerance, seconds)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("motion_model_for_search", "BICYCLE"),
        ("motion_model_for_search", [1.0]),
        ("cost_penalty", -2.0),
        ("cost_penalty", "high"),
        ("goal_heading_mode", True),
        ("minimum_turning_radius", "wide"),
        ("minimum_turning_radius", math.nan),
        ("minimum_turning_radius", False),
    ],
)
def test_a_bad_value_is_refused_under_the_name_that_was_written(name, value):
    with pytest.raises(ParameterError, match=f"^{name} "):
        steering(OF_HYBRID | {name: value})


def test_only_all_directions_frees_the_goal_s_heading():
    for mode in ("DEFAULT", "BIDIRECTIONAL", "ALL_DIRECTION"):
        block = Block.of(OF_HYBRID | {"goal_heading_mode": mode})
        assert block.plugin.use_final_approach_orientation == (mode == "ALL_DIRECTION")
        assert ("goal_heading_mode" in block.ignored) == (mode == "BIDIRECTIONAL")


@pytest.mark.parametrize(
    ("written", "body", "multiplier"),
    [
        ({}, {"robot_radius": 0.2}, 4),
        ({}, {"footprint": "[[1, 0], [-1, 1], [-1, -1]]"}, 2),
        ({"motion_model_for_search": "DUBIN"}, {"robot_radius": 0.2}, 2),
        ({"minimum_turning_radius": 1.0, "cost_travel_multiplier": 4.0}, {}, 4),
        ({"cost_travel_multiplier": 0.0}, {}, 0),
    ],
)
def test_a_vehicle_gets_smac_s_cost_penalty_unless_its_block_has_one(written, body, multiplier):
    assert Block.of(declared(written)).for_body(body).cost_travel_multiplier == multiplier


def padded_circle(radius, padding, squash=1.0):
    angles = np.arange(16) * math.tau / 16
    corners = radius * np.column_stack([np.cos(angles), squash * np.sin(angles)])
    return [tuple(corner) for corner in (corners + np.sign(corners) * padding).tolist()]


@pytest.mark.parametrize("radius", [0.01, 0.22, 3.0])
@pytest.mark.parametrize("share", [-0.1, 0, 0.05, 0.58, 1, 5])
def test_a_costmap_s_circle_is_a_disc_with_any_padding(radius, share):
    body = body_parameters(padded_circle(radius, share * radius), True)
    assert body == {"robot_radius": pytest.approx(radius * (1 + share), rel=0.08)}


def test_any_other_footprint_is_a_polygon():
    circle = padded_circle(0.22, 0.01)
    assert body_parameters(circle, False) == {"footprint": circle}
    square = [(0.3, 0.3), (0.3, -0.3), (-0.3, -0.3), (-0.3, 0.3)]
    for corners in (square, padded_circle(0.5, 0.01, squash=0.9), [*circle[:-1], (0.3, -0.1)]):
        assert body_parameters(corners, True) == {"footprint": corners}

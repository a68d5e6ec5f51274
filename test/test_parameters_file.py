"""The copy of a user's Nav2 parameters that `nav2.launch.py` makes."""

import json
import math

import pytest
import yaml

from gridplan_ros.errors import ParameterError
from gridplan_ros.nav2.block import Block, declarations
from gridplan_ros.nav2.footprint import body_parameters
from gridplan_ros.nav2.parameters_file import PLUGIN, with_our_planner

FILE = """
amcl:
  ros__parameters: {plugin: nav2_navfn_planner::NavfnPlanner, map: $(find-pkg-share a)/é.yaml}
/**/planner_server:
  ros__parameters:
    planner_plugins: [Fast, Smac, Dotted]
    Fast: {plugin: "nav2_navfn_planner::NavfnPlanner", tolerance: 0.1, guide: pix2pix}
    Smac: {plugin: nav2_smac_planner/SmacPlanner2D, max_planning_time: 5.0}
    Dotted.plugin: nav2_theta_star_planner::ThetaStarPlanner
    Dotted.allow_unknown: false
    Unused: {plugin: nav2_smac_planner::SmacPlannerHybrid}
"""


def swapped(tmp_path, text, encoding="utf-8", **overrides):
    (tmp_path / "p.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    return yaml.safe_load(with_our_planner(tmp_path / "p.yaml", overrides))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_planners_in_use_change(tmp_path, encoding):
    copy = swapped(tmp_path, FILE, encoding, guide="none")
    ours = {"plugin": PLUGIN, "guide": "none"}
    assert copy["amcl"] == yaml.safe_load(FILE)["amcl"]
    assert copy["/**/planner_server"]["ros__parameters"] == {
        "planner_plugins": ["Fast", "Smac", "Dotted"],
        "Fast": ours | {"tolerance": 0.1},
        "Smac": ours | {"tolerance": 0.125, "cost_travel_multiplier": 1, "max_planning_time": 5},
        "Dotted": ours | {"allow_unknown": False},
        "Unused": {"plugin": "nav2_smac_planner::SmacPlannerHybrid"},
    }


@pytest.mark.parametrize(
    ("kind", "settings", "meant"),
    [
        ("Hybrid", "", (0.4, False, 2)),
        ("Hybrid", "minimum_turning_radius: 1.2, cost_penalty: 3.0", (1.2, False, 3)),
        ("Hybrid", "motion_model_for_search: REEDS_SHEPP", (0.4, True, 2)),
        ("Lattice", "allow_reverse_expansion: true", (0.5, True, 2)),
        ("Lattice", "lattice_filepath: FOLDER/ackermann", (1.5, False, 2)),
        ("Lattice", "lattice_filepath: FOLDER/diff", (0, False, 2)),
    ],
)
def test_smac_s_settings_keep_their_meaning(tmp_path, kind, settings, meant):
    for model in ("ackermann", "diff"):
        about = {"motion_model": model, "turning_radius": 1.5}
        (tmp_path / model).write_text(json.dumps({"lattice_metadata": about}))
    settings = settings.replace("FOLDER", str(tmp_path))
    text = FILE.replace("2D, max_planning_time: 5.0", f"{kind}, {settings}")
    block = Block.of(swapped(tmp_path, text)["/**/planner_server"]["ros__parameters"]["Smac"])
    got = block.planner
    assert (got.minimum_turning_radius, got.allow_reverse, got.cost_travel_multiplier) == meant
    assert not block.ignored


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
    declared = {each.name: each.default for each in declarations()}
    assert Block.of(declared | written).for_body(body).cost_travel_multiplier == multiplier


def test_only_a_costmap_s_own_circle_is_planned_for_as_a_disc():
    angles = [k * math.tau / 16 for k in range(16)]
    circle = [(0.23 * math.cos(angle), 0.23 * math.sin(angle)) for angle in angles]
    square = [(0.3, 0.3), (0.3, -0.3), (-0.3, -0.3), (-0.3, 0.3)]
    assert body_parameters(circle, True) == {"robot_radius": pytest.approx(0.2256, abs=1e-4)}
    assert body_parameters(circle, False) == {"footprint": circle}
    assert body_parameters(square, True) == {"footprint": square}


def test_a_file_that_leaves_the_planner_to_nav2_gets_ours(tmp_path):
    ours = {"ros__parameters": {"GridBased": {"plugin": PLUGIN}}}
    assert swapped(tmp_path, "amcl: {ros__parameters: {a: 1}}")["planner_server"] == ours
    nested = "r1: {planner_server: {ros__parameters: {}}}"
    assert swapped(tmp_path, nested) == {"r1": {"planner_server": ours}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            FILE.replace("ThetaStarP", "OwnP"),
            "has the plugin 'nav2_theta_star_planner::OwnPlanner'",
        ),
        (FILE.replace("[Fast, Smac, Dotted]", "Fast"), "must be a list"),
        (FILE + "[", "p.yaml"),
        ("", "holds no ROS parameters"),
        ("a: &a {b: *a}", "p.yaml"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(tmp_path, text, cause):
    with pytest.raises(ParameterError, match=cause):
        swapped(tmp_path, text)

"""The copy of a user's Nav2 parameters that `nav2.launch.py` makes."""

import json

import pytest
import yaml

from gridplan_ros.errors import ParameterError
from gridplan_ros.nav2.block import Block
from gridplan_ros.nav2.parameters_file import PLUGIN, with_our_planner
from support.smac_blocks import MIXED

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
        "Dotted": ours | {"allow_unknown": False, "tolerance": 0},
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


def swapped_block(tmp_path, kind, block, tell=print):
    section = {"GridBased": block | {"plugin": f"stock::{kind}"}}
    (tmp_path / "p.yaml").write_text(yaml.dump({"planner_server": {"ros__parameters": section}}))
    copy = yaml.safe_load(with_our_planner(tmp_path / "p.yaml", {}, tell))
    return Block.of(copy["planner_server"]["ros__parameters"]["GridBased"])


@pytest.mark.parametrize(
    ("kind", "changed", "meant"),
    [
        ("SmacPlannerHybrid", {}, (0.8, False, 3)),
        ("SmacPlannerHybrid", {"motion_model_for_search": "REEDS_SHEPP"}, (0.8, True, 3)),
        ("SmacPlannerHybrid", {"allow_reverse_expansion": True}, (0.8, False, 3)),
        ("SmacPlannerHybrid", {"lattice_filepath": "gone.json"}, (0.8, False, 3)),
        ("SmacPlannerLattice", {"motion_model_for_search": "REEDS_SHEPP"}, (0.5, False, 3)),
        ("SmacPlannerLattice", {"allow_reverse_expansion": True}, (0.5, True, 3)),
        ("SmacPlanner2D", {}, (0, False, 1.5)),
        ("SmacPlanner2D", {"motion_model_for_search": "MOORE"}, (0, False, 1.5)),
        ("NavfnPlanner", {}, (0, False, 4)),
        ("ThetaStarPlanner", {}, (0, False, 4)),
    ],
)
def test_of_a_mixed_block_only_what_its_planner_used_takes_effect(tmp_path, kind, changed, meant):
    got = swapped_block(tmp_path, kind, MIXED | changed).planner
    assert (got.minimum_turning_radius, got.allow_reverse, got.cost_travel_multiplier) == meant


@pytest.mark.parametrize(
    ("kind", "defaults", "written", "unused"),
    [
        ("NavfnPlanner", (0.5, 0, False), (0.3, 0, True), "max_planning_time"),
        ("ThetaStarPlanner", (0, 0, False), (0, 0, True), "max_planning_time, tolerance"),
        ("SmacPlanner2D", (0.125, 2, False), (0.3, 1, True), ""),
        ("SmacPlannerHybrid", (0.25, 5, False), (0.3, 1, False), "use_final_approach_orientation"),
        ("SmacPlannerLattice", (0.25, 5, False), (0.3, 1, False), "use_final_approach_orientation"),
    ],
)
def test_each_planner_s_defaults_hold_and_only_its_own_settings_change_them(
    tmp_path, kind, defaults, written, unused
):
    told = []
    settings = {"tolerance": 0.3, "max_planning_time": 1.0, "use_final_approach_orientation": True}
    for given, meant in (({}, defaults), (settings, written)):
        block = swapped_block(tmp_path, kind, given | {"pose_spacing": 0.1}, told.append)
        got = block.planner
        faces_along = block.plugin.use_final_approach_orientation
        assert (got.tolerance, got.max_planning_time, faces_along) == meant
        assert (got.pose_spacing, got.allow_unknown) == (0.1, True)
    assert [note.rpartition(": ")[2] for note in told] == ([unused] if unused else [])


def test_a_block_spread_over_sections_is_one_planner_s(tmp_path):
    text = """
    /**/planner_server:
      ros__parameters: {GridBased: {plugin: nav2_smac_planner::SmacPlannerHybrid, tolerance: 0.1}}
    /r1/planner_server:
      ros__parameters: {GridBased: {minimum_turning_radius: 1.5, rotation_penalty: 5.0}}
    """
    own = swapped(tmp_path, text)["/r1/planner_server"]["ros__parameters"]["GridBased"]
    assert own == {"minimum_turning_radius": 1.5, "plugin": PLUGIN}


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

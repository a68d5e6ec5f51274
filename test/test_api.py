"""What the API does with wrong arguments, extreme parameters, and parameters that change."""

import itertools
import math
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, fields

import numpy as np
import pytest

import gridplan_ros as gp
from gridplan_ros import GridMap, Planner, Trip
from gridplan_ros.arguments import Keywords
from gridplan_ros.guide.choice import guide_used
from gridplan_ros.parameters import Parameters
from gridplan_ros.search.lattice.lattice import Lattice
from support import ROOT, STORED, room
from support.vehicles import CAR, TUGGER, assert_drivable, box

A, B = (1, 1), (9, 1)

MISUSES = {
    "did you mean robot_radius": lambda planner, plan: Planner(room(), robot_raduis=0.3),
    "speed is not one of": lambda planner, plan: planner.with_parameters(speed=1),
    r"GridMap\.load\(file\)": lambda planner, plan: Planner("map.yaml"),
    r"shape \(3, 3\); make one with": lambda planner, plan: planner.update(np.zeros((3, 3))),
    "file's path, not by a NoneType": lambda planner, plan: GridMap.load(None),
    r"pass plan\.poses": lambda planner, plan: planner.is_safe(plan),
    r"rows of .* not \(1, 2\)": lambda planner, plan: planner.is_safe((1, 2)),
    r"rows of .* not \[\(1, 2\), \(3,\)\]": lambda planner, plan: planner.cost_of([(1, 2), (3,)]),
    "previous must be a Plan": lambda planner, plan: planner.plan(A, B, previous=plan.poses),
    "previous must be a list": lambda planner, plan: planner.plan_through(A, [B], plan),
    "cancel must be a CancelFlag": lambda planner, plan: planner.plan(
        A, B, None, threading.Event()
    ),
    "goals must be a list, not None": lambda planner, plan: planner.plan_through(A, None),
    "goal must be finite numbers .* not 9": lambda planner, plan: planner.plan_through(A, B),
    "start must be finite numbers .* not '11'": lambda planner, plan: planner.plan("11", B),
    "goal must be finite numbers .* not .1000": lambda planner, plan: planner.plan(A, (10**400, 1)),
    "starts must be a list, not a dict": lambda planner, plan: planner.costs({"dock": A}, [B]),
    "arrival_radius must be": lambda planner, plan: Trip("0.3"),
    "the goal must be a list": lambda planner, plan: Trip().set_goal(None),
    "planner must be a Planner": lambda planner, plan: Trip().route(room(), A, [B]),
}


@pytest.mark.parametrize("cause", MISUSES)
def test_a_wrong_argument_gets_one_of_our_errors(cause):
    planner = Planner(room())
    with pytest.raises(gp.GridplanError, match=cause):
        MISUSES[cause](planner, planner.plan(A, B))


def test_the_typed_keywords_are_the_parameters():
    assert list(Keywords.__annotations__) == [field.name for field in fields(Parameters)]


def test_mypy_sees_wrong_arguments_and_takes_right_ones(tmp_path):
    pytest.importorskip("mypy")
    right = [
        "from pathlib import Path",
        "from gridplan_ros import GridMap, Planner",
        "grid = GridMap.load('map.yaml')",
        "planner = Planner(grid, footprint=[(1, 1), (1, -1), (-1, 0)], keepout=Path('mask.yaml'))",
        "plan = planner.plan((1, 1), (2, 2))",
    ]
    wrong = [
        "Planner(grid, robot_raduis=0.3)",
        "Planner(grid, robot_radius='0.3')",
        "Planner('map.yaml')",
        "planner.is_safe(plan)",
        "planner.plan((1, 1), (2, 2), previous=plan.poses)",
        "from gridplan_ros import Planer",
    ]
    (tmp_path / "user.py").write_text("\n".join(right + wrong))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "user.py"]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    flagged = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert flagged == set(range(len(right) + 1, len(right + wrong) + 1)), report


@pytest.mark.parametrize("radius", [1e-300, 1e-9, 1e-3, 0.02, 0.8])
@pytest.mark.parametrize(
    "body",
    [{"robot_radius": 0}, {"robot_radius": 1e-9}, {"footprint": box(0.002, 0.002, 0.002)}, CAR],
    ids=["point", "speck", "tiny box", "car"],
)
def test_any_body_and_turning_radius_give_a_path_or_no_path(body, radius):
    grid = room(5, 4, (2, 0, 2.1, 2), (3.5, 0, 3.6, 4), (0.5, 3, 1, 3.05))
    planner = Planner(grid, **body | {"minimum_turning_radius": radius})
    start, goal = (1.0, 1.0, 1.5), (2.8, 1.0, -1.5)
    assert_drivable(planner, planner.plan(start, goal), start, goal)
    with pytest.raises(gp.NoPath, match="thinnest barrier"):
        planner.plan(start, (4.2, 2, 1.5))
    assert planner.with_parameters(allow_partial=True).plan(start, (4.2, 2, 1.5)).partial
    with suppress(gp.StartOccupied):
        assert planner.is_safe(planner.plan((1.999, 1.0, 1.5), goal).poses)


def test_a_point_that_cannot_steer_into_a_slot_is_told_where_it_sticks():
    slot = room(8, 6, (4, 0, 8, 6), (4, 3, 6, 3.1, 0), (5.9, 3, 6, 5, 0))
    with pytest.raises(gp.NoPath, match="cannot steer past"):
        Planner(slot, robot_radius=0, minimum_turning_radius=1).plan((1, 3, 0), (5.95, 4.5, 1.57))


OTHER_VALUES = {
    "guide": "none",
    "guide_weight": 3.0,
    "heuristic_weight": 3.0,
    "robot_radius": 0.35,
    "footprint": box(1.3, 0.4, 0.8),
    "minimum_turning_radius": 0.7,
    "allow_reverse": False,
    "reverse_penalty": 1.0,
    "inflation_radius": 1.5,
    "cost_scaling_factor": 1.0,
    "cost_travel_multiplier": 9.0,
    "occupied_threshold": 40,
    "inflate": False,
    "allow_unknown": False,
    "unknown_cost": 250,
    "unknown_near_walls": False,
    "keepout": room(16, 10, (4, 3.5, 5, 6)),
    "allow_partial": True,
    "tolerance": 1.0,
    "pose_spacing": 0.2,
    "max_planning_time": 500.0,
}


@pytest.mark.parametrize("robot", [{}, TUGGER], ids=["disc", "tugger"])
def test_a_planner_with_a_changed_parameter_plans_as_a_fresh_one(robot):
    assert list(OTHER_VALUES) == list(Keywords.__annotations__)
    grid = room(16, 10, (7.9, 0, 8.1, 7), (9, 4, 12, 6, -1), (3, 4, 6, 4.2, 50))
    ends = (5.0, 2.0, 0.0), (11.0, 2.0, math.pi / 2)
    keywords = robot | {"allow_unknown": True}
    for name, value in OTHER_VALUES.items():
        planner = Planner(grid, **keywords)
        planner.plan(*ends)
        changed = planner.with_parameters(**{name: value})
        fresh = Planner(grid, **keywords | {name: value})
        assert asdict(changed.parameters) == asdict(fresh.parameters)
        assert changed.plan(*ends).poses.tolist() == fresh.plan(*ends).poses.tolist(), name
        assert changed.plan(*ends).cost == fresh.plan(*ends).cost, name


def test_a_change_redoes_only_what_it_touches(monkeypatch):
    planner = Planner(room(), **TUGGER)
    built, build = itertools.count(), Lattice.__init__
    monkeypatch.setattr(Lattice, "__init__", lambda *given: (next(built), build(*given))[1])
    assert planner.with_parameters(tolerance=0.1).search_map is planner.search_map
    assert planner.with_parameters(cost_travel_multiplier=1).search_map is not planner.search_map
    assert next(built) == 0
    assert planner.with_parameters(minimum_turning_radius=1).search_map is planner.search_map
    assert next(built) > 1


def test_a_change_of_what_moves_cost_does_not_sweep_the_body_again(monkeypatch):
    planner = Planner(room(), **TUGGER)
    monkeypatch.setattr(Lattice, "_new_dilation", None)
    for change in ({"reverse_penalty": 5}, {"allow_reverse": False}, {"guide": "none"}):
        changed = planner.with_parameters(**change)
        assert changed.plan((2, 3, 0), (8, 3, 0)).length == pytest.approx(6)


@pytest.mark.parametrize(
    "guide, used",
    [
        ("attention_unet", "formula"),
        ("exact", "formula"),
        (STORED / "office.onnx", "formula"),
        ("None", "none"),
        ("vehicle_attention_unet", "vehicle_attention_unet"),
    ],
)
def test_the_guide_that_a_vehicle_uses_is_named(guide, used):
    assert guide_used(Parameters(guide=guide, **CAR)) == used

"""Robots with a footprint or a turning radius, case by case."""

import json
import math
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gridplan_ros import (
    CancelFlag,
    GoalOccupied,
    GridMap,
    MapError,
    NoPath,
    ParameterError,
    Planner,
    PlanningCancelled,
    PlanningTimeout,
    StartOccupied,
)
from gridplan_ros.base.limits import POLL_EVERY
from gridplan_ros.cli import main
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import joined
from gridplan_ros.reports.sweep import SweepOracle
from gridplan_ros.search.lattice.astar import search
from gridplan_ros.search.lattice.attempts import NO_STATES, Attempts
from gridplan_ros.search.lattice.lattice import LatticeMap
from gridplan_ros.search.lattice.states import EXPANDED
from gridplan_ros.trip import Trip
from support import OFFICE, ROOT, room
from support.clock import AMPLE, run_out
from support.vehicles import CAR, CART, TUGGER, VEHICLES, assert_drivable, box

NORTH = math.pi / 2
each_vehicle = pytest.mark.parametrize("vehicle", VEHICLES.values(), ids=VEHICLES)


def hall(**options):
    """Two rooms, with a wide door at the top of the wall between them."""
    return room(16, 10, (7.9, 0, 8.1, 7), **options)


def planned(grid, vehicle, start, goal, **parameters):
    planner = Planner(grid, **vehicle, **parameters)
    plan = planner.plan(start, goal)
    return plan, assert_drivable(planner, plan, start, goal)


def test_a_long_robot_takes_the_wide_aisle_and_not_a_dog_leg_that_it_cannot_turn_in():
    grid = room(
        12, 10, (4, 0, 8, 7.5), (4, 2, 6.35, 2.7, 0), (5.65, 2, 6.35, 4.7, 0), (5.65, 4, 8, 4.7, 0)
    )
    start, goal = (2.0, 2.35, 0.0), (10.0, 4.35, 0.0)
    assert (
        Planner(grid, robot_radius=0.25, inflation_radius=0).plan(start, goal).poses[:, 1].max() < 5
    )
    plan, _ = planned(grid, {"footprint": box(0.53, 0.53, 0.5)}, start, goal, inflation_radius=0)
    assert plan.poses[:, 1].max() > 7.75


@pytest.mark.parametrize("front, back", [(1.0, 0.15), (0.15, 1.0)])
def test_a_robot_whose_axle_is_off_centre_turns_a_tight_corner(front, back):
    grid = room(6, 6, (0, 0, 6, 6), (0.2, 0.5, 5, 1.7, 0), (3.8, 0.5, 5, 5.8, 0))
    planned(grid, {"footprint": box(front, back, 0.6)}, (1.5, 1.1, 0.0), (4.4, 4.5, NORTH))


@each_vehicle
@pytest.mark.parametrize("guide", ["formula", "none"])
def test_the_path_joins_both_poses(vehicle, guide):
    planned(hall(), vehicle, (4.013, 3.027, -2.0), (12.31, 2.77, 2.5), guide=guide)


@each_vehicle
@pytest.mark.parametrize("ends", [(3, 2), (2, 3), (2, 2)])
def test_an_end_without_a_yaw_takes_any_heading(vehicle, ends):
    start, goal = (4.0, 3.0, -2.0), (12.0, 3.0, NORTH)
    free, _ = planned(hall(), vehicle, start[: ends[0]], goal[: ends[1]])
    held, _ = planned(hall(), vehicle, start, goal)
    assert free.cost <= held.cost * 1.02


@each_vehicle
def test_a_rotated_map_gives_a_drivable_path(vehicle):
    grid = hall(origin=(3, -2, 0.7))
    (x0, y0), (x1, y1) = grid.to_metres(np.array([[80.0, 60.0], [240.0, 60.0]])).tolist()
    planned(grid, vehicle, (x0, y0, 1.0), (x1, y1, -7.0))


@each_vehicle
@pytest.mark.parametrize("goal", [(4.0, 3.0, 0.3), (4.01, 3.01, 0.3), (4.0, 3.0, 3.0), (4.0, 3.0)])
def test_a_tiny_trip_ends_at_its_goal(vehicle, goal):
    planned(hall(), vehicle, (4.0, 3.0, 0.3), goal)


@pytest.mark.parametrize("spacing", [0.004, 0.3, 50])
@pytest.mark.parametrize("vehicle", [CART, TUGGER], ids=["cart", "tugger"])
def test_any_spacing_keeps_the_path_drivable(vehicle, spacing):
    planned(hall(), vehicle, (7.3, 3.0, -NORTH), (12.0, 3.0, 2.0), pose_spacing=spacing)


def test_reversing_follows_its_penalty():
    start, goal = (10.0, 5.0, 0.0), (6.0, 5.0, 0.0)
    plan, verdict = planned(room(16, 10), TUGGER, start, goal)
    assert verdict.reversed_length == pytest.approx(4) and plan.length == pytest.approx(4)
    assert not plan.poses[:, 2].any()
    _, verdict = planned(room(16, 10), TUGGER, start, goal, reverse_penalty=20)
    assert verdict.reversed_length == 0


def test_a_dead_end_is_left_in_reverse_or_not_at_all():
    grid = room(12, 8, (6, 0, 12, 8), (6, 3.4, 11, 4.6, 0))
    start, goal = (9.0, 4.0, 0.0), (2.0, 6.0, math.pi)
    _, verdict = planned(grid, CAR | {"allow_reverse": True}, start, goal)
    assert verdict.cusps == 1
    with pytest.raises(NoPath):
        Planner(grid, **CAR).plan(start, goal)


def test_a_body_may_stand_a_centimetre_from_a_wall():
    plan, _ = planned(hall(), CART, (7.59, 3.0, NORTH), (8.41, 3.0, NORTH))
    assert not plan.goal_moved


def test_a_bay_at_an_angle_between_the_headings_is_left_straight():
    yaw = 0.22
    rows, columns = np.mgrid[:160, :240]
    seen = ((columns + 0.5 + 1j * (rows + 0.5)) * 0.05 - (2 + 3j)) * np.exp(-1j * yaw)
    is_wall = (seen.real < 2.2) & ((abs(seen.imag) > 0.47) | (seen.real < -0.6))
    planned(GridMap(100 * is_wall, 0.05), TUGGER, (2.0, 3.0, yaw), (9.0, 2.0, 0.0))


def test_a_goal_that_does_not_fit_is_moved_but_never_through_the_wall():
    start, goal = (12.0, 3.0, 0.0), (7.75, 3.0, NORTH)
    plan, _ = planned(hall(), CART, start, goal, tolerance=1.0)
    assert plan.goal_moved and plan.poses[-1, 2] == NORTH
    assert plan.poses[-1, :2] == pytest.approx((7.58, 3.0), abs=0.25)
    with pytest.raises(GoalOccupied, match="body"):
        Planner(hall(), **CART, tolerance=0.1).plan(start, goal)


def test_a_goal_that_fits_but_cannot_be_driven_up_to_is_moved_within_the_tolerance():
    start, back_to_the_wall = (12.0, 3.0, 0.0), (8.58, 3.0, 0.0)
    plan, _ = planned(hall(), CART, start, back_to_the_wall, tolerance=0.25)
    assert plan.goal_moved and plan.poses[-1, 2] == pytest.approx(0)
    assert math.dist(plan.poses[-1, :2], back_to_the_wall[:2]) <= 0.25
    with pytest.raises(NoPath):
        Planner(hall(), **CART, tolerance=0.02).plan(start, back_to_the_wall)
    plan, _ = planned(hall(), CART, start, back_to_the_wall, tolerance=0.25, allow_reverse=True)
    assert not plan.goal_moved


def test_a_car_threads_two_tight_doors_rather_than_go_far_round():
    walls = (6, 0, 6.2, 6), (7.4, 0, 7.6, 6)
    doors = (6, 2, 6.2, 2.6, 0), (7.4, 2.2, 7.6, 2.8, 0)
    grid = room(14, 9, *walls, *doors)
    plan, _ = planned(grid, CAR, (3.0, 2.3, 0.0), (11.0, 2.8, 0.0), cost_travel_multiplier=0)
    assert plan.length < 8.2


@pytest.mark.parametrize(
    "vehicle, start",
    [(CART, (7.63, 3.0, NORTH)), (TUGGER, (6.75, 3.0, 0.0)), (CAR, (7.72, 3.0, math.pi))],
    ids=["cart", "tugger", "car"],
)
def test_a_tight_start_is_left_by_a_short_way(vehicle, start):
    planner = Planner(hall(), **vehicle)
    poses = planner.plan(start, (12.0, 3.0, 0.0)).poses
    oracle = SweepOracle(planner.grid, planner.parameters)
    out = oracle.collisions(poses).nonzero()[0].max() + 1
    assert 0 < out <= 20 and oracle.verdict(poses[out:]).is_drivable
    assert poses[:out, 0].max() <= start[0] + 0.05


def test_one_lone_cell_under_the_robot_is_driven_off():
    grid = room(10, 6, (3.0, 3.0, 3.05, 3.05))
    assert Planner(grid, **CART).plan((3.02, 3.02, 0.0), (8.0, 3.0, 0.0)).length < 5.5


def test_a_start_across_a_wall_has_no_way_out():
    with pytest.raises(StartOccupied, match="no short way out"):
        Planner(hall(), **TUGGER).plan((7.6, 3.0, 0.0), (12.0, 3.0, 0.0))


def dog_leg():
    """The only way east is wide enough for a long robot, but has a bend that it cannot turn."""
    return room(
        12, 6, (4, 0, 8, 6), (4, 2, 6.35, 2.7, 0), (5.65, 2, 6.35, 4.7, 0), (5.65, 4, 8, 4.7, 0)
    )


LONG = {"footprint": box(0.53, 0.53, 0.5)}


def test_no_path_names_where_the_robot_gets_stuck():
    with pytest.raises(NoPath, match="cannot steer past") as caught:
        Planner(dog_leg(), **LONG).plan((2.0, 2.35, 0.0), (10.0, 4.35, 0.0))
    assert math.dist(caught.value.blockage, (6.0, 2.35)) < 0.7
    assert 5.3 < caught.value.nearest[0] < 5.85 and caught.value.nearest[1] < 2.7


@pytest.mark.parametrize("order", [1, -1])
def test_no_path_searches_each_lattice_once_and_can_be_explained_with_no_more(monkeypatch, order):
    searches = []
    verdict = Attempts._verdict
    monkeypatch.setattr(Attempts, "_verdict", lambda *args: searches.append(1) or verdict(*args))
    with pytest.raises(NoPath) as caught:
        Planner(dog_leg(), **LONG).plan(*[(2.0, 2.35, 0.0), (10.0, 4.35, 0.0)][::order])
    x, y = map(float, re.findall(r"steer past \((.*), (.*)\)", caught.value.quick_message())[0])
    assert abs(x - 6) < 0.5 and 2 < y < 4.7
    assert 1 <= len(searches) <= 2


def test_no_path_names_a_door_that_is_too_narrow():
    grid = room(12, 6, (6, 0, 6.2, 6), (6, 3, 6.2, 3.5, 0))
    with pytest.raises(NoPath, match=r"0\.50 m wide; the robot needs 0\.80 m"):
        Planner(grid, **TUGGER).plan((2.0, 2.0, 0.0), (9.0, 4.0, 0.0))


@pytest.mark.parametrize("goal", [(10.0, 4.35, 0.0), (30.0, 4.0)])
def test_a_partial_path_ends_where_the_robot_gets_stuck(goal):
    plan, _ = planned(dog_leg(), LONG, (2.0, 2.35, 0.0), goal, allow_partial=True)
    assert plan.partial and 5.3 < plan.poses[-1, 0] < 5.85


def test_the_whole_body_stays_out_of_a_keep_out_zone():
    mask = room(16, 10, (7, 0, 9, 6))
    plan = Planner(room(16, 10), **TUGGER, keepout=mask).plan((3.0, 3.0, 0.0), (13.0, 3.0, 0.0))
    assert SweepOracle(mask, Parameters(**TUGGER)).verdict(plan.poses).is_drivable


def test_a_cost_matrix_holds_each_pair_s_own_plan():
    planner = Planner(hall(), **CAR)
    places = [(3.0, 3.0, 0.0), (5.0, 3.0, 0.0)]
    costs = planner.costs(places, places)
    assert costs.tolist() == [[planner.plan(a, b).cost for b in places] for a in places]
    assert costs[1, 0] > 2 * costs[0, 1]


def test_is_safe_sweeps_the_body_between_poses_and_on_the_spot():
    planner = Planner(room(10, 6, (5.0, 3.5, 5.05, 3.55)), **CART)
    assert planner.is_safe([(3, 3.15, 0), (7, 3.15, 0)])
    assert not planner.is_safe([(3, 3.25, 0), (7, 3.25, 0)])
    assert planner.is_safe([(5, 3, 0)]) and planner.is_safe([(5, 3, NORTH)])
    assert not planner.is_safe([(5, 3, 0), (5, 3, NORTH)])
    assert not planner.is_safe([(3, 3, 0), (0.2, 3, 0)])
    assert not planner.is_safe([(3, 3, 0), (4, 3, math.nan)])
    assert not planner.is_safe([(3, 3, 0), (1e300, 3, 0)])


@pytest.mark.parametrize("vehicle", [CART, TUGGER, CAR], ids=["cart", "tugger", "car"])
def test_a_route_is_kept_while_the_robot_drives_it(vehicle):
    planner = Planner(room(20, 10, (8, 3, 12, 7)), **vehicle)
    goal = (18.0, 5.0, 0.0)
    plan = planner.plan((2.0, 5.05, 0.0), goal)
    side = np.sign(plan.poses[len(plan.poses) // 2, 1] - 5)
    start = (2.1, 5 - 0.03 * side, 0.0)
    for _ in range(8):
        plan = planner.plan(start, goal, previous=plan)
        assert_drivable(planner, plan, start, goal)
        assert plan.stats.kept_previous
        assert np.sign(plan.poses[abs(plan.poses[:, 0] - 11.5).argmin(), 1] - 5) == side
        start = tuple((plan.poses[15] + (0.01, -0.01, 0.01)).tolist())


def test_a_previous_path_that_the_vehicle_cannot_drive_is_dropped():
    start, goal = (4.0, 3.0, 1.0), (12.0, 3.0, -1.0)
    planner = Planner(hall(), **TUGGER)
    plan = planner.plan(start, goal, Planner(hall(), robot_radius=0.6).plan(start, goal))
    assert not plan.stats.kept_previous
    assert_drivable(planner, plan, start, goal)


def test_legs_through_several_goals_join_into_one_drivable_path():
    planner = Planner(hall(), **TUGGER)
    legs = planner.plan_through((5.0, 3.0, 0.0), [(3.0, 3.0, 0.0), (4.0, 8.0), (12.0, 3.0, 1.0)])
    assert SweepOracle(planner.grid, planner.parameters).verdict(joined(legs)).is_drivable


def test_a_trip_follows_its_path_to_the_end_without_another():
    planner = Planner(hall(), **TUGGER)
    trip = Trip()
    trip.set_goal((12.0, 3.0, NORTH))
    poses = trip.follow(planner, (6.5, 3.0, 0.0)).poses
    assert not any(trip.follow(planner, pose) for pose in (poses[1:] + poses[:-1])[::3] / 2)
    assert trip.arrived


def test_an_update_redoes_only_the_tiles_near_it(monkeypatch):
    made = []
    make = LatticeMap._make_fit_tile
    monkeypatch.setattr(
        LatticeMap, "_make_fit_tile", lambda self, *tile: made.append(tile[0]) or make(self, *tile)
    )
    start, goal = (3.0, 3.0, 3.0), (57.0, 3.0, 3.0)
    planner = Planner(room(60, 6), **CAR)
    planner.plan(start, goal)
    planner.update(room(60, 6, (28.5, 2, 29, 4)))
    planner.plan(start, goal)
    assert len(made) == len(set(made))
    made.clear()
    planner.update(room(60, 6, (28.5, 1, 29, 4)))
    assert_drivable(planner, planner.plan(start, goal), start, goal)
    assert (4, 0) in made and set(made) <= {(3, 0), (4, 0), (5, 0)}


def test_threads_plan_at_once_while_the_map_changes():
    grids = hall(), room(16, 10, (7.9, 3, 8.1, 10))
    start, goal = (6.5, 5.0, 0.0), (10.0, 5.0, 3.0)
    right = [Planner(grid, **TUGGER).plan(start, goal).cost for grid in grids]
    planner = Planner(grids[0], **TUGGER)

    def work(k):
        planner.update(grids[k % 3 % 2])
        return planner.plan(start, goal).cost

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(200))) == set(right)


@pytest.mark.parametrize("error", [PlanningTimeout, PlanningCancelled])
def test_a_limit_ends_a_search_that_is_under_way_and_the_planner_goes_on(monkeypatch, error):
    cancel, expanded_late = CancelFlag(), []

    def flood(states, fit, graph, order, other, stop):
        """The real search with no budget and nothing to find. Its limit expires on the way."""
        before, limit = states.tally[EXPANDED], stop[1]
        is_late = before > 20 * POLL_EVERY
        if is_late and error is PlanningTimeout:
            limit = run_out(monkeypatch, limit)
        elif is_late:
            cancel.set()
        outcome = search(states, fit, graph, order, NO_STATES, (10**9, limit))
        expanded_late.append(is_late * (states.tally[EXPANDED] - before))
        return outcome

    start, goal = (4.0, 3.0, 0.0), (12.0, 3.0, 3.0)
    planner = Planner(hall(), **TUGGER, guide="none", max_planning_time=AMPLE)
    monkeypatch.setattr("gridplan_ros.search.lattice.attempts.search", flood)
    with pytest.raises(error):
        planner.plan(start, goal, cancel=cancel)
    assert 0 < sum(expanded_late) <= POLL_EVERY
    monkeypatch.undo()
    assert_drivable(planner, planner.plan(start, goal), start, goal)


@pytest.mark.parametrize(
    "footprint",
    [
        "[[0.45, 0.3], [0.45, -0.3], [-0.45, -0.3], [-0.45, 0.3]]",
        "[ [.45,+.3],\r\n\t[45e-2,-0.3], [-0.45, -0.3], [-0.45, 0.3], [0.45, 0.3] ]",
        np.array(CART["footprint"]),
        tuple(map(tuple, CART["footprint"])),
    ],
)
def test_a_footprint_is_read_in_any_usual_form(footprint):
    assert Parameters(footprint=footprint) == Parameters(**CART)


@pytest.mark.parametrize("footprint", [None, "", "[]", []])
def test_an_empty_footprint_is_a_disc(footprint):
    assert Parameters(footprint=footprint) == Parameters()


@pytest.mark.parametrize(
    "footprint, cause",
    [
        ("[[1, 1], [1, -1], [-1, 0]", "list of finite"),
        ("0.3", "list of finite"),
        (0.3, "list of finite"),
        ("[" * 5000, "list of finite"),
        ([1, 1, 1, -1, -1, 0], "list of finite"),
        ([[1, 1, 0], [1, -1, 0], [-1, 0, 0]], "list of finite"),
        ([[1, 1], [1, math.nan], [-1, 0]], "list of finite"),
        ([[1, 1], [1, True], [-1, 0]], "list of finite"),
        ([[1, 1], [1, -1], [1, 1]], "3 different corners"),
        ([[0, 0], [1, 1], [2, 2]], "no area"),
        ([[1, 1], [-1, -1], [1, -1], [-1, 1]], "crosses itself"),
        (box(450, 450, 600), "in metres"),
        ([[math.cos(k / 99), math.sin(k / 99)] for k in range(600)], "256 corners"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_footprint_gets_one_clear_error(footprint, cause):
    with pytest.raises(ParameterError, match=f"footprint .*{cause}"):
        Parameters(footprint=footprint)


def test_a_footprint_of_too_many_cells_is_refused():
    with pytest.raises(MapError, match="footprint reaches"):
        Planner(room(1, 1, resolution=0.005), footprint=box(20, 1, 1))


@pytest.mark.parametrize(
    "name, radius", [("cart", 0.3), ("tugger", 0.4), ("forks", 0.2), ("towed", 0.0)]
)
def test_the_inscribed_radius_is_about_the_axle(name, radius):
    assert Parameters(**VEHICLES[name]).inscribed_radius == pytest.approx(radius)


def test_a_round_robot_never_loads_the_lattice():
    program = """
import sys, numpy, gridplan_ros, gridplan_ros.compiling.warm_up
gridplan_ros.Planner(gridplan_ros.GridMap(numpy.zeros((9, 9), int), 1), guide="none")
assert not [name for name in sys.modules if "lattice" in name or "polygon" in name]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_benchmark_judges_a_vehicle_s_paths(capsys):
    flags = ["--footprint", str(CAR["footprint"]), "--minimum-turning-radius", "0.8"]
    assert main(["bench", str(OFFICE), *flags, "--allow-reverse", "--queries", "8", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    (score,) = report["maps"]
    assert (score["planner"], score["queries"], score["wrong"]) == ("formula", 8, 0)
    assert score["solved"] == sum(query["success"] for query in report["queries"]) >= 6


def test_no_kernel_is_left_to_compile_after_the_warm_up():
    program = """
import sys
sys.path[:0] = sys.argv[1:]
from gridplan_ros.compiling.warm_up import warm_up
import test_vehicles as cases
warm_up(str, vehicles=True)
def overloads():
    modules = [module for name, module in sys.modules.items() if name.startswith("gridplan_ros")]
    kernels = [each for module in modules for each in vars(module).values()]
    return {(k.__name__, s) for k in kernels if hasattr(k, "overloads") for s in k.overloads}
before = overloads()
cases.test_no_path_names_where_the_robot_gets_stuck()
cases.test_no_path_names_a_door_that_is_too_narrow()
cases.test_a_tight_start_is_left_by_a_short_way(cases.CART, (7.63, 3.0, 1.57))
cases.test_an_end_without_a_yaw_takes_any_heading(cases.VEHICLES["round car"], (2, 2))
cases.test_a_trip_follows_its_path_to_the_end_without_another()
assert overloads() == before, overloads() - before
"""
    subprocess.run([sys.executable, "-c", program, str(ROOT / "test")], check=True)

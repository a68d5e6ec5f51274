"""What goes wrong for people who use grid planners, each as a small input."""

import math
import tracemalloc

import numpy as np
import pytest

import gridplan_ros as gp
from gridplan_ros import GridMap, Planner
from gridplan_ros.base.geometry import moved
from gridplan_ros.guide.model import Guide, metadata
from gridplan_ros.paths.plan import joined
from gridplan_ros.reports.metrics import measure
from gridplan_ros.reports.oracle import Oracle
from gridplan_ros.reports.sampling import random_queries
from support import POINT_ROBOT, constant_guide, room

WALL = (5, 0, 5.1, 4)


def steps(plan):
    return np.diff(plan.poses[:, :2], axis=0)


def test_a_rotated_map_gives_the_same_route_rotated():
    origin, ends = (3.0, -2.0, 0.5), np.array([[1.02, 1.03, 0.1], [9.01, 1.04, 0.2]])
    plain = Planner(room(10, 6, WALL)).plan(*ends)
    turned = Planner(room(10, 6, WALL, origin=origin)).plan(*moved(ends, origin))
    np.testing.assert_allclose(turned.poses, moved(plain.poses, origin), atol=1e-6)


@pytest.mark.parametrize("width", [1.05, 1.0, 3.0])
def test_a_corridors_centre_line_is_kept(width):
    grid = room(10, width + 0.1, (0, 0, 10, 0.05), (0, width + 0.05, 10, 9))
    middle = 0.05 + width / 2
    plan = Planner(grid).plan((1, middle), (9, middle))
    np.testing.assert_allclose(plan.poses[:, 1], middle, atol=1e-9)


def test_the_ends_are_exact_and_the_rest_face_along_the_path():
    plan = Planner(room(10, 6, WALL)).plan((1.013, 1.027), (8.991, 0.777, -2.0))
    assert plan.poses[0, :2].tolist() == [1.013, 1.027]
    assert plan.poses[-1].tolist() == [8.991, 0.777, -2.0]
    np.testing.assert_allclose(plan.poses[:-1, 2], np.arctan2(*steps(plan).T[::-1]))


@pytest.mark.parametrize("goal", [(1.01, 1.01, 1.0), (1.04, 1.02, 1.0)])
def test_a_goal_in_the_starts_cell(goal):
    plan = Planner(room()).plan((1.01, 1.01), goal)
    assert plan.poses[-1].tolist() == list(goal)
    assert plan.length == pytest.approx(math.dist((1.01, 1.01), goal[:2]))


def test_smoothing_does_not_cut_a_thin_obstacle_beside_a_bend():
    grid = room(4, 4, (0, 2, 2, 2.05), (2.1, 1.9, 2.15, 2.3))
    planner = Planner(grid, **POINT_ROBOT)
    plan = planner.plan((0.5, 1.5), (0.5, 2.5))
    assert Oracle(grid, planner.parameters).cost_of(plan.poses) == pytest.approx(plan.length)


def test_a_keep_out_zone_is_not_grazed():
    planner = Planner(room(10, 6, (4, 0, 6, 3)), inflate=False, pose_spacing=0.005)
    x, y, _ = planner.plan((1, 1), (9, 1)).poses.T
    assert np.maximum(np.maximum(4 - x, x - 6), y - 3).min() > 0.024


def test_a_wall_of_cells_that_touch_at_corners_is_closed():
    with pytest.raises(gp.NoPath):
        Planner(GridMap(100 * np.eye(30, dtype=int), 1), **POINT_ROBOT).plan(
            (20.5, 2.5), (2.5, 20.5)
        )


def test_a_goal_in_an_obstacle_moves_within_the_tolerance_or_fails():
    planner = Planner(room(10, 6, (4, 2, 6, 4)))
    plan = planner.plan((1, 3), (4.11, 3.025, 0.3))
    assert plan.goal_moved
    np.testing.assert_allclose(plan.poses[-1], (3.775, 3.025, 0.3))
    assert not planner.plan((1, 3), (3.5, 3)).goal_moved
    with pytest.raises(gp.GoalOccupied, match=r"within 0\.5 m"):
        planner.plan((1, 3), (5, 3))


def test_a_shut_room_gives_no_path_and_a_goal_is_never_moved_through_its_wall():
    planner = Planner(room(10, 6, (5, 0, 5.05, 6)), tolerance=2.0)
    with pytest.raises(gp.NoPath):
        planner.plan((1, 3), (5.4, 3))
    with pytest.raises(gp.GoalOccupied):
        planner.plan((1, 3), (5.1, 3))


def test_a_start_in_the_band_leaves_it_first():
    planner = Planner(room(10, 6, WALL))
    plan = planner.plan((4.92, 1.02), (9, 1))
    assert plan.poses[0, :2].tolist() == [4.92, 1.02]
    assert (np.diff(plan.poses[:3, 0]) < 0).all()
    assert planner.is_safe(plan.poses)
    assert planner.is_safe(plan.poses[1:])
    assert not planner.is_safe([(4.92, 1), (4.92, 3), (4, 3)])  # along the wall is not a way out
    with pytest.raises(gp.StartOccupied, match="on an obstacle"):
        Planner(room(10, 6, (4, 0, 6, 4))).plan((5, 1), (9, 1))


def test_the_way_out_does_not_squeeze_through_a_crack():
    boxes = [(0, 2.8, 10, 2.85), (0, 3.2, 5, 3.25), (5.05, 3.2, 10, 3.25)]
    with pytest.raises(gp.StartOccupied, match="no short way out"):
        Planner(room(10, 6, *boxes)).plan((5.025, 3.025), (5, 5))


@pytest.mark.parametrize(
    "bad",
    [(-0.01, 1), (10, 1), (1e308, 1), (math.nan, 1), (1, math.inf), (1, 1, math.nan), (1,), None],
)
def test_ends_off_the_map_or_not_finite_are_named(bad):
    planner = Planner(room())
    with pytest.raises(gp.GoalOutsideMap):
        planner.plan((1, 1), bad)
    with pytest.raises(gp.StartOutsideMap):
        planner.plan(bad, (1, 1))


def test_unknown_space_is_refused_unless_allowed():
    grid = room(10, 6, (5, 0, 10, 6, -1))
    with pytest.raises(gp.GoalOccupied, match="allow_unknown"):
        Planner(grid).plan((1, 1), (5.6, 1))
    assert Planner(grid, allow_unknown=True).plan((1, 1), (9, 1)).cost == pytest.approx(
        10, abs=0.05
    )
    as_free = Planner(grid, allow_unknown=True, unknown_near_walls=False)
    assert as_free.plan((1, 1), (9, 1)).cost == pytest.approx(8)


def test_an_empty_room_gives_one_evenly_spaced_line():
    plan = Planner(room(), pose_spacing=0.25).plan((0.3, 0.4), (9.1, 3.7))
    assert len(plan.poses) == 1 + math.ceil(math.hypot(8.8, 3.3) / 0.25)
    np.testing.assert_allclose(steps(plan) - steps(plan)[0], 0, atol=1e-9)


def test_the_path_keeps_off_the_walls_of_a_wide_corner():
    planner = Planner(room(10, 10, (0, 3, 7, 10)))
    assert measure(planner, planner.plan((1, 1.5), (8.5, 9)).poses).clearance > 0.6


def test_a_serpentine_has_no_iteration_cap():
    cells = np.zeros((601, 600), np.int8)
    cells[1::4, :-1] = cells[3::4, 1:] = 100
    plan = Planner(GridMap(cells, 1), **POINT_ROBOT, pose_spacing=1).plan((0.5, 0.5), (0.5, 600.5))
    assert plan.length == pytest.approx(300 * 599 + 600, rel=0.01)


def test_replanning_does_not_flip_between_near_equal_routes():
    grid, goal = room(20, 6, (9, 2, 11, 4)), (19, 3)
    planner, sides, plan = Planner(grid, guide="none"), {True: set(), False: set()}, None
    for k in range(12):
        start = (1 + 0.1 * k, 3 + 0.3 * (-1) ** k)
        plan = planner.plan(start, goal, previous=plan)
        for kept, each in ((True, plan), (False, planner.plan(start, goal))):
            sides[kept].add(each.poses[np.argmax(each.poses[:, 0] > 10), 1] > 3)
    assert sides == {True: {True}, False: {True, False}}
    planner.update(room(20, 6, (9, 2, 11, 6)))
    assert not planner.plan(start, goal, previous=plan).stats.kept_previous


def test_a_short_trip_does_the_same_work_on_a_huge_map():
    post = (1.4, 0.8, 1.5, 1.2)
    small, huge = (Planner(room(s, s, post)).plan((1, 1), (2, 1)).stats for s in (5, 200))
    assert (huge.route_expansions, huge.refine_expansions) == (
        small.route_expansions,
        small.refine_expansions,
    )
    assert not huge.guided


def test_legs_join_with_no_repeated_pose_and_no_kink():
    legs = Planner(room()).plan_through((1, 1), [(3, 2, 3.0), (3, 2, 1.0), (7, 4, 0.7)])
    poses = joined(legs)
    assert np.hypot(*np.diff(poses[:, :2], axis=0).T).min() > 0.04
    np.testing.assert_allclose(poses[:, 2], [math.atan2(1, 2)] * (len(poses) - 1) + [0.7])


def test_a_time_limit():
    with pytest.raises(gp.PlanningTimeout):
        Planner(room(10, 6, WALL), max_planning_time=1e-9).plan((1, 1), (9, 1))


@pytest.mark.parametrize("seed", range(6))
def test_the_guide_takes_no_wrong_side_of_a_pillar_on_a_short_trip(seed):
    rng = np.random.default_rng(seed)
    corners = 1.1 + 1.2 * np.argwhere(np.ones((4, 4))) + rng.normal(0, 0.1, (16, 2))
    grid = room(6, 6, *np.c_[corners, corners + 0.25].tolist())
    guided, plain = Planner(grid), Planner(grid, guide="none")
    trips = random_queries(Oracle(grid, guided.parameters), rng, 400, long=True)
    assert max(guided.plan(*ends).cost / plain.plan(*ends).cost for ends in trips) < 1.10


def test_an_inference_is_spent_once_per_map_and_not_in_plain_sight(monkeypatch):
    grid, calls, rates = room(20, 12, (10, 0, 10.1, 9)), [], Guide.rates
    planner = Planner(grid)
    monkeypatch.setattr(Guide, "rates", lambda *given: calls.append(1) or rates(*given))
    planner.plan((9.6, 1), (9.6, 8))
    assert not calls
    for start in ((1, 1), (4, 5), (8, 2)):
        assert planner.plan(start, (19, 1)).stats.guided
        planner.update(grid)
    assert len(calls) == 1
    grid.occupancy[5, 5] = 100
    planner.update(grid)
    planner.plan((1, 1), (19, 1))
    assert len(calls) == 2


@pytest.mark.parametrize("upright", [False, True])
def test_a_long_thin_map_is_guided_in_memory_that_suits_its_cells(upright):
    cells = room(2500, 3, (1250, 0, 1250.2, 2)).occupancy
    grid, order = GridMap(cells.T if upright else cells, 0.05), -1 if upright else 1
    Planner(grid).plan((1000, 1)[::order], (1500, 1)[::order])
    tracemalloc.start()
    plan = Planner(grid, pose_spacing=0.1).plan((1, 1)[::order], (2499, 1)[::order])
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert plan.stats.guided
    assert plan.length == pytest.approx(2498, abs=2)
    assert peak < 50 * cells.size  # nearly all of it the corridor, which spans the map


def test_a_coarse_tile_leads_the_short_way_round_a_thin_wall():
    grid = room(300, 300, (150, 125, 150.2, 230), resolution=0.1)
    guided, plain = (
        Planner(grid, guide=g).plan((130, 150), (170, 150)) for g in ("attention_unet", "none")
    )
    assert guided.stats.guided
    assert guided.cost < 1.05 * plain.cost


@pytest.mark.parametrize(
    ("shape", "stated", "cause"),
    [
        ((1, 8, 40, 40), {"gridplan_format": "3"}, "gridplan_format = 3"),
        ((1, 8, 40, 40), {"gridplan_format": "2"}, "facts = None"),
        ((1, 8, 40, 40), metadata(40), r"output is \(1, 8, 40, 40\), not \(3, 2\)"),
        ((1, 8, 32, 32), {}, "tile_size = 32"),
        ((1, 8, 40, 40), {"inputs": "free"}, "inputs = free"),
        ((1, 1, 40, 40), {}, "output"),
    ],
)
def test_a_guide_that_does_not_fit_is_refused_by_name(tmp_path, shape, stated, cause):
    file = constant_guide(tmp_path / "odd.onnx", np.zeros(shape), **stated)
    with pytest.raises(gp.GuideError, match=f"odd.onnx.*{cause}"):
        Planner(room(), guide=file)


@pytest.mark.parametrize(
    "values",
    [
        {"robot_radius": -1},
        {"tolerance": math.nan},
        {"inflate": 1},
        {"guide": 3},
        {"occupied_threshold": 6.5},
    ],
)
def test_a_bad_parameter_is_named(values):
    with pytest.raises(gp.ParameterError, match=next(iter(values))):
        Planner(room(), **values)


def test_a_refused_update_keeps_the_last_map():
    planner = Planner(room())
    with pytest.raises(gp.MapError, match="1000 cells"):
        planner.update(GridMap(np.zeros((5, 5), int), 1e-6))
    assert planner.plan((1, 1), (9, 1)).length == pytest.approx(8)

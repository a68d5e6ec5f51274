"""When the goal cannot be reached: why not, and the best path towards it."""

import math
import pickle
import time

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import ndimage

import gridplan_ros as gp
from gridplan_ros import GridMap, Planner, Trip
from gridplan_ros.base.geometry import moved
from gridplan_ros.reports.oracle import Oracle
from gridplan_ros.search import free_ends
from support import random_cells, room
from support.vehicles import CAR, box

UNKNOWN = -1


def refusal(grid, start=(1, 1), goal=(9, 1), **values):
    with pytest.raises(gp.NoPath) as caught:
        Planner(grid, **values).plan(start, goal)
    return caught.value


def wall_with(*doors, **options):
    return room(10, 6, (5, 0, 5.1, 6), *((5, low, 5.1, high, 0) for low, high in doors), **options)


@pytest.mark.parametrize("origin", [(0, 0, 0), (3, -2, 0.7)])
def test_the_widest_gap_is_named_and_measured(origin):
    start, goal, nearest, door = moved(
        np.array([(1, 1.025, 0), (9, 1.025, 0), (4.775, 1.025, 0), (5.05, 4.2, 0)]), origin
    )[:, :2]
    error = refusal(wall_with((2, 2.1), (4, 4.4), (5, 5.25), origin=origin), start, goal)
    assert error.nearest == pytest.approx(nearest)
    assert error.blockage == pytest.approx(door, abs=0.03)
    assert error.gap == 0.4
    assert "is 0.40 m wide; the robot needs 0.44 m" in str(error)
    assert "({:.2f}, {:.2f})".format(*error.blockage) in str(error)


def test_a_closed_wall_is_named_where_it_is_thinnest():
    error = refusal(room(10, 6, (5, 0, 5.6, 6), (5.1, 3, 5.6, 4, 0)))
    assert 5 < error.blockage[0] < 5.1
    assert 3 < error.blockage[1] < 4
    assert error.gap == 0
    assert "has no gap" in str(error)


def test_barriers_in_a_row_are_counted():
    doors = (3, 2, 3.1, 2.4, 0), (7, 4, 7.1, 4.2, 0)
    error = refusal(room(10, 6, (3, 0, 3.1, 6), (7, 0, 7.1, 6), *doors))
    assert error.gap == 0.2
    assert "the worst of 2 barriers" in str(error)


def test_a_long_passage_that_is_barely_too_narrow_beats_a_crack():
    grid = room(14, 6, (4, 0, 10, 5), (4, 5, 4.05, 6), (4, 2, 10, 2.4, 0), (4, 5.5, 4.05, 5.55, 0))
    assert refusal(grid, goal=(13, 1)).gap == 0.4


def test_nothing_is_explained_until_someone_looks(monkeypatch):
    calls, explain = [], free_ends.explain
    monkeypatch.setattr(free_ends, "explain", lambda *given: calls.append(1) or explain(*given))
    planner = Planner(wall_with((4, 4.3)))
    with pytest.raises(gp.NoPath) as caught:
        planner.plan((1, 1), (9, 1))
    assert not calls
    for _ in range(3):  # the error speaks of the map as it was
        planner.update(room(10, 6, (_, 0, _ + 0.1, 1)))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.gap, str(copy), len(calls)) == (0.3, str(caught.value), 1)


def dog_leg():
    bend = (4, 2, 6.35, 2.7, 0), (5.65, 2, 6.35, 4.7, 0), (5.65, 4, 8, 4.7, 0)
    return room(12, 6, (4, 0, 8, 6), *bend)


CUT_OFF = {
    "disc": {"robot_radius": 0.4},
    "too wide": {"footprint": box(0.5, 0.5, 0.9)},
    "too long": {"footprint": box(0.53, 0.53, 0.5)},
}


@pytest.mark.parametrize("robot", CUT_OFF.values(), ids=CUT_OFF)
@pytest.mark.parametrize("read", [str, gp.NoPath.quick_message])
def test_nothing_is_explained_after_a_cancel(robot, read):
    planner = Planner(dog_leg(), **robot)
    messages = []
    for is_cancelled in (False, True):
        cancel = gp.CancelFlag()
        with pytest.raises(gp.NoPath) as caught:
            planner.plan((2, 2.35, 0), (10, 4.35, 0), cancel=cancel)
        if is_cancelled:
            cancel.set()
        messages.append(read(caught.value))
    assert messages[0].startswith(f"{messages[1]}: ")
    assert messages[1].endswith("(10, 4.35)")


@pytest.mark.parametrize("robot", CUT_OFF.values(), ids=CUT_OFF)
@pytest.mark.parametrize("seconds, is_explained", [(1.0, True), (1000.0, False)])
def test_an_explanation_has_only_the_time_that_its_query_left(
    monkeypatch, robot, seconds, is_explained
):
    with pytest.raises(gp.NoPath) as caught:
        Planner(dog_leg(), **robot, max_planning_time=600).plan((2, 2.35, 0), (10, 4.35, 0))
    clock, delays = time.clock_gettime, iter([0.0])  # once the explanation has begun, time leaps
    monkeypatch.setattr(time, "clock_gettime", lambda which: clock(which) + next(delays, seconds))
    assert (caught.value.blockage is not None) == is_explained


def test_a_heading_that_is_the_cause_is_named():
    bay = room(12, 8, (6, 0, 12, 8), (6, 3.4, 11, 4.6, 0))
    start, facing_out = (2, 4, 0), (9, 4, math.pi)
    for read in (str, gp.NoPath.quick_message):
        error = refusal(bay, start, facing_out, **CAR)
        assert "the goal's heading is the cause" in read(error)
        assert "nearest" not in read(error)
    assert not Planner(bay, **CAR).plan(start, (9, 4, error.explanation.heading)).goal_moved


def test_a_goal_that_fits_only_with_another_heading_says_so():
    slot = room(12, 8, (6, 0, 12, 8), (6, 3.65, 11, 4.35, 0))
    with pytest.raises(gp.GoalOccupied, match="fits there with another heading"):
        Planner(slot, **CAR).plan((2, 4, 0), (9, 4, math.pi / 2))


@given(rng=st.integers(0, 2**32).map(np.random.default_rng))
def test_the_nearest_point_is_the_nearest_and_the_blockage_is_blocked(rng):
    grid = GridMap(random_cells(rng), 0.1)
    planner = Planner(grid, guide="none", allow_partial=True)
    labels = Oracle(grid, planner.parameters).labels
    assume(labels.max() > 1)
    a, b = (rng.choice(np.argwhere(labels == k)) for k in rng.permutation(labels.max())[:2] + 1)
    start, goal = grid.to_metres(np.array([a, b])[:, ::-1] + 0.5)
    error = refusal(grid, start, goal)
    least = 0.1 * ndimage.distance_transform_edt(labels != labels[tuple(a)])[tuple(b)]
    assert math.dist(error.nearest, goal) == pytest.approx(least)
    x, y = grid.to_cells(np.array([error.blockage]))[0].astype(int)
    assert not labels[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].all()
    plan = planner.plan(start, goal)
    assert plan.partial
    assert plan.poses[-1, :2] == pytest.approx(error.nearest)


def test_a_goal_beyond_the_map_gets_a_partial_path_only_if_allowed():
    with pytest.raises(gp.GoalOutsideMap):
        Planner(room()).plan((1, 1), (30, 4))
    planner = Planner(room(), allow_partial=True)
    plan = planner.plan((1, 1), (30, 4.025, 2.0))
    assert plan.partial
    assert plan.poses[-1, :2] == pytest.approx((9.975, 4.025))
    assert not planner.plan((1, 1), (9, 4)).partial
    for bad in ((math.nan, 1), (1e300, 1)):
        with pytest.raises(gp.GoalOutsideMap):
            planner.plan((1, 1), bad)


def test_an_unmapped_goal_draws_the_robot_to_an_opening_and_not_into_a_dead_end():
    known = (1, 1, 6, 5), (1.1, 1.1, 5.9, 4.9, 0), (2, 4.9, 3, 5, 0)  # a room with one door
    planner = Planner(room(10, 6, (0, 0, 10, 6, UNKNOWN), *known), allow_partial=True)
    for goal in ((9, 2), (40, 2)):
        x, y, _ = planner.plan((4, 2), goal).poses[-1]
        assert 2 < x < 3
        assert y > 4.6


def test_a_partial_path_is_never_an_arrival_and_ends_a_route():
    planner, trip = Planner(room(), allow_partial=True), Trip()
    assert len(planner.plan_through((1, 1), [(5, 5), (15, 1), (2, 2)])) == 2
    trip.set_goal((15, 1))
    end = trip.follow(planner, (1, 1)).poses[-1]
    assert trip.follow(planner, end) is None
    assert not trip.arrived
    planner.update(room(20, 6))
    assert not trip.follow(planner, end).partial

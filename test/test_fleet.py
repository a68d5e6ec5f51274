"""Cost matrices, against a loop of plans."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gridplan_ros as gp
from gridplan_ros import GridMap, Planner
from gridplan_ros.reports.oracle import Oracle
from support import OFFICE, random_cells, room
from support.vehicles import TUGGER


def by_plans(planner, starts, goals):
    def cost(start, goal):
        try:
            return planner.plan(start, goal).cost * (tuple(start) != tuple(goal))
        except (gp.NoPath, gp.StartOccupied, gp.GoalOccupied):
            return np.inf

    return np.array([[cost(start, goal) for goal in goals] for start in starts])


def test_a_matrix_of_stations_is_symmetric_and_agrees_with_plans():
    planner = Planner(GridMap.load(OFFICE), guide="none")
    free = np.argwhere(Oracle(planner.grid, planner.parameters).labels)
    stations = planner.grid.to_metres(np.random.default_rng(0).choice(free, 20)[:, ::-1] + 0.5)
    costs = planner.costs(stations, stations)
    assert (costs == costs.T).all()
    assert not costs.diagonal().any()
    np.testing.assert_allclose(costs, by_plans(planner, stations, stations), rtol=0.03)
    np.testing.assert_allclose(planner.costs(stations, stations[:2]), costs[:, :2], rtol=0.03)


@settings(max_examples=40)
@given(rng=st.integers(0, 2**32).map(np.random.default_rng))
def test_any_stations_have_a_cost_exactly_where_there_is_a_plan(rng):
    grid = GridMap(random_cells(rng), 0.05)
    planner = Planner(grid, guide="none", inflate=rng.random() < 0.7, allow_partial=True)
    assume(Oracle(grid, planner.parameters).labels.any())
    places = grid.to_metres(rng.random((9, 2)) * grid.occupancy.shape[::-1])
    starts, goals = places[:6], places[4:]
    strict = Planner(grid, guide="none", inflate=planner.parameters.inflate)
    np.testing.assert_allclose(
        planner.costs(starts, goals), by_plans(strict, starts, goals), rtol=0.04, atol=0.03
    )


@pytest.mark.parametrize("robot", [{}, TUGGER], ids=["disc", "tugger"])
def test_a_station_in_a_rack_is_said_to_be_moved_and_costs_nothing_to_itself(robot):
    planner = Planner(room(12, 6, (4, 0, 8, 1)), **robot)
    stations = [(2, 4, 0), (6, 1.3 if robot else 1.1, 0), (10, 4, 0)]
    matrix = planner.cost_matrix(stations, stations)
    assert not matrix.costs.diagonal().any()
    assert not matrix.moved[:, [0, 2]].any()
    end = planner.plan(stations[0], stations[1]).poses[-1]
    assert matrix.moved[0, 1] == pytest.approx(math.dist(end[:2], stations[1][:2]))
    assert 0.1 < matrix.moved[0, 1] <= 0.5


def test_stations_that_a_wall_parts_have_no_cost_and_the_others_have_one():
    planner = Planner(room(10, 6, (5, 0, 5.1, 6)), inflation_radius=0)
    stations = [(1, 1), (1, 4), (9, 1)]
    expected = [[0, 3, np.inf], [3, 0, np.inf], [np.inf, np.inf, 0]]
    np.testing.assert_allclose(planner.costs(stations, stations), expected)


def test_no_stations_and_bad_stations():
    planner = Planner(room())
    assert planner.costs([], [(1, 1)]).shape == (0, 1)
    with pytest.raises(gp.GoalOutsideMap, match=r"\(11, 1\)"):
        planner.costs([(1, 1)], [(2, 2), (11, 1)])

"""The guarantees, on random maps and whatever the guide says."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import ndimage

from gridplan_benchmarks.exact import ExactSearch
from gridplan_benchmarks.workloads import site_queries
from gridplan_ros import GoalOccupied, GridMap, NoPath, Planner, StartOccupied
from gridplan_ros.base.limits import NO_LIMIT
from gridplan_ros.guide.heuristic import PLAIN, Heuristic
from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.oracle import Oracle
from gridplan_ros.reports.sampling import LONG
from gridplan_ros.search.grid.route import WORST_FACTOR, Stop, bounded_route, find_route
from gridplan_ros.search.grid.workspace import workspace_for
from support import (
    OFFICE,
    SHARED_MAPS,
    constant_guide,
    constant_step_guide,
    densely,
    least_costs,
    random_cells,
)

seeds = st.integers(0, 2**32).map(np.random.default_rng)
SHAPE = (1, 8, 40, 40)
OUTPUTS = {
    "zeros": np.zeros(SHAPE),
    "ones": np.ones((1, 8, 64, 64)),
    "noise": np.random.default_rng(0).normal(0.5, 2, SHAPE),
    "nan": np.full(SHAPE, np.nan),
    "wild": np.random.default_rng(0).choice([np.inf, -np.inf, np.nan, 1e30], SHAPE),
}


@pytest.fixture(scope="module", params=[*OUTPUTS, "none", "attention_unet", "pix2pix"])
def guide(request, tmp_path_factory):
    if request.param not in OUTPUTS:
        return request.param
    return constant_guide(tmp_path_factory.mktemp("guide") / "g.onnx", OUTPUTS[request.param])


@pytest.mark.parametrize("write", [constant_guide, constant_step_guide])
@pytest.mark.parametrize("output", OUTPUTS)
def test_no_output_loses_a_guided_path_or_makes_it_unsafe_or_very_dear(tmp_path, write, output):
    grid = GridMap.load(OFFICE)
    planner = Planner(grid, guide=write(tmp_path / "g.onnx", OUTPUTS[output]))
    plain, oracle = Planner(grid, guide="none"), Oracle(grid, planner.parameters)
    plans = []
    for ends in site_queries(plain, 8, np.random.default_rng(0), LONG):
        plans.append(planner.plan(*ends))
        assert oracle.cost_of(plans[-1].poses) < WORST_FACTOR * plain.plan(*ends).cost
    assert any(plan.stats.guided for plan in plans)


def random_case(rng, most=150):
    origin = (*rng.uniform(-50, 50, 2), rng.uniform(-3, 3)) if rng.random() < 0.5 else (0, 0, 0)
    values = {
        "robot_radius": rng.choice([0, 0, 0.1, 0.22]),
        "inflation_radius": rng.choice([0, 0.3, 0.7]),
        "cost_travel_multiplier": rng.choice([0, 2, 2, 50]),
        "allow_unknown": rng.random() < 0.3,
        "unknown_cost": rng.choice([0, 252]),
        "unknown_near_walls": False,
        "inflate": rng.random() < 0.8,
        "pose_spacing": rng.choice([0, 0.03, 1.0]),
    }
    return GridMap(
        random_cells(rng, most), rng.choice([0.05, 0.1, 0.125, 0.25, 0.5]), origin
    ), values


def point_in(grid, rng, mask):
    """Somewhere in one of the cells: at its centre, its corner, or anywhere."""
    cell = rng.choice(np.argwhere(mask))
    exact = grid.resolution == 0.125 and grid.origin == (0, 0, 0)  # so that a corner is not rounded
    inside = rng.choice(
        [np.full(2, 0.5), rng.uniform(1e-6, 1 - 1e-6, 2), np.full(2, 1e-6 * (not exact))]
    )
    return tuple(cell), grid.to_metres((cell[::-1] + inside)[None])[0]


def touches(oracle, *poses):
    """Whether the body overlaps a solid cell, by more than the planner may round, at any pose."""
    return oracle.gaps(np.array(poses)).min() < oracle.radius - 0.004 * oracle.grid.resolution


def runs_along_an_edge(grid, poses):
    cells = grid.to_cells(poses)
    on_edge = np.abs(cells - np.rint(cells)) < 1e-9
    return (on_edge[1:] & (np.abs(np.diff(cells, axis=0)) < 1e-9)).any()


def fits_easily(oracle, point):
    """Whether the body is clear from a point to its cell's centre."""
    grid = oracle.grid
    centre = grid.to_metres(np.floor(grid.to_cells(point[None])) + 0.5)[0]
    return oracle.gaps(np.linspace(point, centre, 20)).min() >= oracle.radius


@given(rng=seeds)
def test_a_safe_path_whenever_one_exists(guide, rng):
    grid, values = random_case(rng, 300)
    planner, oracle = Planner(grid, guide=guide, **values), Oracle(grid, Parameters(**values))
    assume(oracle.labels.any())
    for _ in range(6):
        (a, start), (b, goal) = (point_in(grid, rng, oracle.labels > 0) for _ in range(2))
        if not (fits_easily(oracle, start) and fits_easily(oracle, goal)):
            continue
        if oracle.labels[a] != oracle.labels[b]:
            with pytest.raises(NoPath):
                planner.plan(start, goal)
            continue
        plan = planner.plan(start, goal)
        cost = oracle.cost_of(plan.poses)
        assert cost < np.inf
        if not runs_along_an_edge(grid, plan.poses):  # where it belongs to either cell
            assert plan.cost == pytest.approx(cost, rel=1e-6, abs=1e-7)
        assert plan.poses[[0, -1], :2].tolist() == [start.tolist(), goal.tolist()]
        assert not touches(oracle, *plan.poses[:: 1 + len(plan.poses) // 300])
        spacing = values["pose_spacing"] or 0.05
        assert (np.hypot(*np.diff(plan.poses[:, :2], axis=0).T) <= spacing + 1e-7).all()


@given(rng=seeds)
def test_a_path_is_called_safe_only_if_the_body_is_clear(rng):
    grid, values = random_case(rng, 40)
    planner, oracle = Planner(grid, guide="none", **values), Oracle(grid, Parameters(**values))
    assume(oracle.labels.any())
    for _ in range(20):
        path = np.array([point_in(grid, rng, oracle.labels > 0)[1] for _ in range(2)])
        if fits_easily(oracle, path[0]) and planner.is_safe(path):
            assert oracle.cost_of(path) < np.inf
            assert not touches(oracle, *densely(path, grid.resolution / 8))


@given(rng=seeds)
def test_the_body_overhangs_a_costmaps_lethal_cells_only_if_no_way_avoids_it(rng):
    grid, values = random_case(rng)
    values |= {"inflate": False, "robot_radius": 0.22}
    planner, oracle = Planner(grid, **values), Oracle(grid, Parameters(**values))
    roomy = ndimage.label((oracle.labels > 0) & ~oracle.overhang)[0]
    assume(roomy.any())
    for _ in range(5):
        a = rng.choice(np.argwhere(roomy))
        b = rng.choice(np.argwhere(roomy == roomy[tuple(a)]))
        plan = planner.plan(*grid.to_metres(np.array([a, b])[:, ::-1] + 0.5))
        assert oracle.gaps(plan.poses).min() > 0.22 - 0.3 * grid.resolution


@given(rng=seeds)
def test_costs_are_near_scipys_optimum(rng):
    grid, _ = random_case(rng)
    planner, oracle = Planner(grid), Oracle(grid, Parameters())
    assume(oracle.labels.any())
    a = tuple(rng.choice(np.argwhere(oracle.labels > 0)))
    best, exact = least_costs(oracle.weights, a), ExactSearch(oracle.weights)
    for b in map(tuple, rng.choice(np.argwhere(np.isfinite(best)), 4)):
        plan = planner.plan(*grid.to_metres(np.array([a, b])[:, ::-1] + 0.5))
        optimum = best[b] * grid.resolution
        assert exact.search(a[::-1], b[::-1])[0] == pytest.approx(best[b], rel=1e-5)
        assert optimum * (1 - 1e-6) <= plan.stats.unsmoothed_cost
        assert (
            plan.cost <= plan.stats.unsmoothed_cost * 1.02 + 1e-9
        )  # tight curves may cost a little
        assert plan.cost <= 1.15 * optimum + 1e-9


@given(rng=seeds)
def test_the_worst_heuristic_costs_the_stated_factor_at_most(rng):
    cells = random_cells(rng)
    search_map = Planner(GridMap(cells, 0.1), guide="none", robot_radius=0).search_map
    assume((cells == 0).any())
    ends = tuple((x + 0.5, y + 0.5) for y, x in rng.choice(np.argwhere(cells == 0), 2).tolist())
    assume(search_map.component_at(ends[0]) == search_map.component_at(ends[1]))
    graph = search_map.regions, workspace_for(search_map.regions).visits
    wild = Heuristic(weight=50.0, by_region=rng.choice([0, 1e4], len(search_map.regions.mask)))
    best = find_route(*graph, ends, PLAIN, Stop(NO_LIMIT))
    back = find_route(*graph, ends[::-1], PLAIN, Stop(NO_LIMIT))
    assert back.price == pytest.approx(best.price, rel=1e-3)
    assert bounded_route(*graph, ends, wild, NO_LIMIT).price <= WORST_FACTOR * best.price * 1.001


@given(rng=seeds)
def test_any_two_ends_give_a_sound_path_or_the_right_refusal(rng):
    grid, values = random_case(rng)
    planner, oracle = Planner(grid, guide="none", **values), Oracle(grid, Parameters(**values))
    free = oracle.labels > 0
    near_free = ndimage.binary_dilation(free, iterations=4)
    assume(free.any())
    for _ in range(10):
        (a, start), (b, goal) = (point_in(grid, rng, near_free) for _ in range(2))
        start_fits = free[a] and fits_easily(oracle, start)
        goal_fits = free[b] and fits_easily(oracle, goal)
        try:
            plan = planner.plan(start, goal)
        except StartOccupied:
            assert not start_fits
            continue
        except GoalOccupied:
            assert not goal_fits
            continue
        except NoPath:
            assert free[b]
            assert oracle.labels[a] != oracle.labels[b]
            continue
        assert plan.poses[0, :2].tolist() == start.tolist()
        assert np.hypot(*(plan.poses[-1, :2] - goal)) <= 0.5 * plan.goal_moved + 1e-9
        assert not (goal_fits and plan.goal_moved)
        assert not touches(oracle, plan.poses[-1])
        assert planner.is_safe(plan.poses)

        # Once it is out of solid cells it enters none, and it is out within a short way.
        points = densely(plan.poses[:60], grid.resolution / 7.3)
        columns, rows = grid.to_cells(points).astype(int).T
        in_solid = oracle.solid[rows, columns]
        assert not (in_solid[1:] & ~in_solid[:-1]).any()
        halfway = plan.poses[len(plan.poses) // 2]
        if planner.is_safe([halfway]):
            again = planner.plan(halfway, goal, plan)
            assert again.poses[0].tolist() == halfway.tolist()


@given(rng=seeds)
def test_an_updated_planner_agrees_with_a_fresh_one(rng):
    grid, values = random_case(rng)
    planner = Planner(grid, **values)
    for _ in range(4):
        if rng.random() < 0.2:
            grid, _ = random_case(rng)
        for y, x in rng.integers(grid.occupancy.shape, size=(rng.integers(6), 2)):
            grid.occupancy[y : y + rng.integers(1, 9), x : x + rng.integers(1, 9)] = rng.choice(
                [0, 100, -1]
            )
        planner.update(grid)
        fresh, oracle = Planner(grid, **values), Oracle(grid, Parameters(**values))
        cost, penalty, _ = planner.search_map.costmap
        weights = np.where(cost >= 253, np.inf, 1 + penalty[cost])
        assert ((cost == 252) == oracle.overhang).all()
        assert ((cost >= 254) == oracle.solid).all()
        np.testing.assert_allclose(weights, oracle.weights)
        if oracle.labels.any():
            a = rng.choice(np.argwhere(oracle.labels))
            b = rng.choice(np.argwhere(oracle.labels == oracle.labels[tuple(a)]))
            start, goal = grid.to_metres(np.array([a, b])[:, ::-1] + 0.5)
            for _ in range(2):  # the second comes from the caches
                assert (
                    planner.plan(start, goal).poses.tolist()
                    == fresh.plan(start, goal).poses.tolist()
                )


@pytest.mark.parametrize(
    "file", sorted(SHARED_MAPS.glob("ros/*/*.yaml")), ids=lambda f: f.parent.name
)
def test_real_maps_against_scipy(file):
    grid, rng = GridMap.load(file), np.random.default_rng(0)
    planner, oracle = Planner(grid), Oracle(grid, Parameters())
    a = tuple(
        rng.choice(
            np.argwhere(oracle.labels == np.bincount(oracle.labels.ravel())[1:].argmax() + 1)
        )
    )
    best, ratios = least_costs(oracle.weights, a), []
    for b in map(tuple, rng.choice(np.argwhere(np.isfinite(best) & (best > 0)), 30)):
        plan = planner.plan(*grid.to_metres(np.array([a, b])[:, ::-1] + 0.5))
        ratios.append(oracle.cost_of(plan.poses) / (best[b] * grid.resolution))
    assert np.mean(ratios) <= 1.01
    assert max(ratios) <= 1.10

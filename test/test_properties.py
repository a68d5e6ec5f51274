"""The guarantees, on random maps and whatever the guide says."""

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from gridplan_ros import GoalOccupied, GridMap, NoPath, Planner, StartOccupied
from gridplan_ros.evaluation.exact import ExactSearch
from gridplan_ros.evaluation.oracle import Oracle
from gridplan_ros.guide.tile import Window
from gridplan_ros.guide.wavefront import LAYERS
from gridplan_ros.parameters import Parameters
from gridplan_ros.search.route import (
    NO_HEURISTIC,
    WORST_FACTOR,
    Heuristic,
    bounded_route,
    find_route,
)
from support import SHARED_MAPS, constant_guide, least_costs, random_cells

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


def random_case(rng):
    origin = (*rng.uniform(-50, 50, 2), rng.uniform(-3, 3)) if rng.random() < 0.5 else (0, 0, 0)
    values = {
        "robot_radius": rng.choice([0, 0, 0.1, 0.22]),
        "inflation_radius": rng.choice([0, 0.3, 0.7]),
        "cost_travel_multiplier": rng.choice([0, 2, 2, 50]),
        "allow_unknown": rng.random() < 0.3,
        "unknown_cost": rng.choice([0, 252]),
        "inflate": rng.random() < 0.8,
        "pose_spacing": rng.choice([0, 0.03, 1.0]),
    }
    return GridMap(random_cells(rng), rng.choice([0.05, 0.1, 0.125]), origin), values


def point_in(grid, rng, mask):
    """Somewhere in one of the cells: at its centre, its corner, or anywhere."""
    cell = rng.choice(np.argwhere(mask))
    exact = grid.resolution == 0.125 and grid.origin == (0, 0, 0)  # so that a corner is not rounded
    inside = rng.choice(
        [np.full(2, 0.5), rng.uniform(1e-6, 1 - 1e-6, 2), np.full(2, 1e-6 * (not exact))]
    )
    return tuple(cell), grid.to_metres((cell[::-1] + inside)[None])[0]


@given(rng=seeds)
def test_a_safe_path_whenever_one_exists(guide, rng):
    grid, values = random_case(rng)
    planner, oracle = Planner(grid, guide=guide, **values), Oracle(grid, Parameters(**values))
    assume(oracle.labels.any())
    for _ in range(6):
        (a, start), (b, goal) = (point_in(grid, rng, oracle.labels > 0) for _ in range(2))
        if oracle.labels[a] != oracle.labels[b]:
            with pytest.raises(NoPath):
                planner.plan(start, goal)
            continue
        plan = planner.plan(start, goal)
        assert plan.cost == pytest.approx(oracle.cost_of(plan.poses), rel=1e-6, abs=1e-7)
        assert plan.poses[[0, -1], :2].tolist() == [start.tolist(), goal.tolist()]
        spacing = values["pose_spacing"] or max(grid.resolution, 0.1)
        assert (np.hypot(*np.diff(plan.poses[:, :2], axis=0).T) <= spacing + 1e-7).all()


@given(rng=seeds)
@example(rng=np.random.default_rng(226814863))  # narrow ways on a tile of one block a cell
def test_costs_are_near_scipys_optimum_and_smoothing_never_raises_them(rng):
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
        assert plan.cost <= plan.stats.unsmoothed_cost * (1 + 1e-5) + 1e-9
        assert plan.cost <= 1.15 * optimum + 1e-9


@given(rng=seeds)
def test_the_worst_advice_costs_the_stated_factor_at_most(rng):
    cells = random_cells(rng)
    terrain = Planner(GridMap(cells, 0.1), guide="none", robot_radius=0).terrain
    assume((cells == 0).any())
    ends = tuple((x + 0.5, y + 0.5) for y, x in rng.choice(np.argwhere(cells == 0), 2).tolist())
    assume(terrain.component_at(ends[0]) == terrain.component_at(ends[1]))
    graph = terrain.regions, terrain.visits, ends
    excess = rng.choice([0, 1e4], (40 * 40 * LAYERS, 1)) * (1, 0, 0)
    advice = Heuristic(50.0, Window(0, 0, 1, 40), np.zeros((40, 40), "u8"), excess.astype("f"))
    best_route, best, _ = find_route(*graph, 1.0, NO_HEURISTIC, np.inf)
    guided_route, guided, _ = find_route(*graph, 1.0, advice, np.inf)
    back_route, back, _ = find_route(*graph[:2], ends[::-1], 1.0, NO_HEURISTIC, np.inf)
    assert back == pytest.approx(best, rel=1e-3)
    allowed = [best_route.tolist(), back_route[::-1].tolist()]
    allowed += [guided_route.tolist()] * (guided <= WORST_FACTOR * best)
    assert bounded_route(*graph, 1.0, advice)[0].tolist() in allowed


@given(rng=seeds)
def test_blocked_ends_never_lead_over_an_obstacle(rng):
    grid, values = random_case(rng)
    planner = Planner(grid, guide="none", **values)
    blocked = Oracle(grid, Parameters(**values)).labels == 0
    hard = (
        np.where(grid.occupancy == 99, 0, grid.occupancy)
        if not values["inflate"]
        else grid.occupancy
    )
    bare = Oracle(
        GridMap(hard, grid.resolution, grid.origin), Parameters(**values | {"robot_radius": 0})
    )
    for _ in range(10):
        (_, start), (b, goal) = (point_in(grid, rng, np.ones_like(blocked)) for _ in range(2))
        try:
            plan = planner.plan(start, goal)
        except (NoPath, StartOccupied, GoalOccupied):
            continue
        assert bare.cost_of(plan.poses) < np.inf
        assert plan.goal_moved == blocked[b]
        assert np.hypot(*(plan.poses[-1, :2] - goal)) <= 0.5 + 1e-9
        halfway = plan.poses[len(plan.poses) // 2]
        if planner.is_safe([halfway]):
            assert bare.cost_of(planner.plan(halfway, goal, plan).poses) < np.inf


@given(rng=seeds)
def test_an_updated_planner_agrees_with_a_fresh_one(rng):
    grid, values = random_case(rng)
    planner = Planner(grid, **values)
    for _ in range(3):
        if rng.random() < 0.2:
            grid, _ = random_case(rng)
        for y, x in rng.integers(grid.occupancy.shape, size=(rng.integers(6), 2)):
            grid.occupancy[y : y + rng.integers(1, 9), x : x + 3] = rng.choice([0, 100, -1])
        planner.update(grid)
        fresh, oracle = Planner(grid, **values), Oracle(grid, Parameters(**values))
        costs = planner.terrain.costmap.cost.astype(float)
        weights = np.where(costs > 252, np.inf, 1 + values["cost_travel_multiplier"] * costs / 252)
        np.testing.assert_allclose(weights, oracle.weights)
        if oracle.labels.any():
            a, start = point_in(grid, rng, oracle.labels > 0)
            _, goal = point_in(grid, rng, oracle.labels == oracle.labels[a])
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

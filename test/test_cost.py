"""Paths stay near the optimum where the region graph's prices mislead."""

import numpy as np
import pytest

from gridplan_ros import GridMap, Planner
from gridplan_ros.reports.oracle import Oracle
from support import least_costs

WALLS = [
    (12, 11, 6, 26), (19, 25, 1, 46), (21, 68, 13, 36), (18, 54, 38, 1), (35, 49, 1, 29),
    (15, 59, 3, 38), (40, 49, 1, 31), (10, 36, 4, 29), (40, 32, 24, 1),
]  # fmt: skip


def cost_ratio(grid, start, goal, **values):
    """Between two cells, each (row, column)."""
    planner = Planner(grid, **values)
    oracle = Oracle(grid, planner.parameters)
    plan = planner.plan(*grid.to_metres(np.array([start, goal])[:, ::-1] + 0.5))
    return oracle.cost_of(plan.poses) / (least_costs(oracle.weights, start)[goal] * grid.resolution)


@pytest.mark.parametrize("guide", ["attention_unet", "none"])
@pytest.mark.parametrize("size", [200, 600])
def test_a_thin_dear_stripe_is_gone_round(guide, size):
    cells = np.zeros((size, size), np.int8)
    cells[: size // 2 + 50, size // 2 - 3 : size // 2 + 3] = 98
    ends = (size // 2, 20), (size // 2, size - 20)
    values = {"inflate": False, "cost_travel_multiplier": 30, "guide": guide}
    assert cost_ratio(GridMap(cells, 0.05), *ends, **values) < 1.02


@pytest.mark.parametrize("guide", ["attention_unet", "none"])
@pytest.mark.parametrize("radius", [0.22, 0.1])
@pytest.mark.parametrize("size", [100, 400])
def test_narrow_ways_on_a_coarse_map_are_priced_truly(guide, radius, size):
    cells = np.zeros((size, size), np.int8)
    for row, column, height, width in WALLS:
        cells[row : row + height, column : column + width] = 100
    values = {"guide": guide, "robot_radius": radius}
    assert cost_ratio(GridMap(cells, 0.25), (37, 81), (37, 29), **values) < 1.02

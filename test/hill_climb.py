"""Search for the map on which a path costs the most over the optimum, with default parameters.

python test/hill_climb.py SIDE RESOLUTION GUIDE [RESTARTS] [STEPS] [SEED]
"""

import math
import sys

import numpy as np

from gridplan_benchmarks.exact import ExactSearch
from gridplan_ros import GridMap, Planner


def random_wall(rng, side):
    """Row, column, height and width."""
    return [*rng.integers(side, size=2), *rng.permutation(rng.integers(1, [side // 12, side // 2]))]


def cost_ratios(planner, side, walls, ends):
    """Our cost over exact A*'s between two cells (column, row), after and before smoothing.

    Both are 0 if the cells are not joined, or if a straight line does.
    """
    cells = np.zeros((side, side), np.int8)
    for row, column, height, width in walls:
        cells[row : row + height, column : column + width] = 100
    resolution = planner.grid.resolution
    planner.update(GridMap(cells, resolution))
    search_map = planner.search_map
    components = [search_map.component_at((x + 0.5, y + 0.5)) for x, y in ends.tolist()]
    if not components[0] == components[1] >= 0 or (ends[0] == ends[1]).all():
        return 0.0, 0.0
    cost, penalty, blocked = search_map.costmap
    optimum, _ = ExactSearch(np.where(cost < blocked, 1 + penalty[cost], np.inf)).search(*ends)
    plan = planner.plan(*(ends + 0.5) * resolution)
    costs = np.array([plan.cost, plan.stats.unsmoothed_cost]) * (plan.stats.refine_expansions > 0)
    return costs / (optimum * resolution)


def mutated(rng, side, walls, ends):
    walls, ends = walls.copy(), ends.copy()
    step, choice = rng.choice([1, 3, 10]), rng.random()
    if choice < 0.2:
        ends[rng.integers(2)] += rng.integers(-step, step + 1, 2)
    elif choice < 0.35:
        walls[rng.integers(len(walls))] = random_wall(rng, side)
    else:
        walls[rng.integers(len(walls))] += rng.integers(-step, step + 1, 4) * (rng.random(4) < 0.5)
    return walls.clip([0, 0, 1, 1], side - 1), ends.clip(0, side - 1)


def climb(rng, side, resolution, guide, steps):
    """The worst ratio found from one random start, with its walls and ends."""
    planner = Planner(GridMap(np.zeros((side, side), np.int8), resolution), guide=guide)
    least_apart = rng.choice([0, 0.5, 0.8]) * side
    best_score, best_case, worst = 0, None, (0.0,)
    for step in range(steps):
        if step < steps // 4 or not best_score:
            walls = np.array([random_wall(rng, side) for _ in range(rng.integers(6, 30))])
            case = walls, rng.integers(side, size=(2, 2))
            while math.dist(*case[1]) < least_apart:
                case = walls, rng.integers(side, size=(2, 2))
        else:
            case = mutated(rng, side, *best_case)
        # Smoothing's gain hides a wrong route at first, so the climb mostly follows the raw cost.
        ratio, unsmoothed = cost_ratios(planner, side, *case)
        score = unsmoothed + (0.5 * ratio if step > steps // 2 else 0)
        if score >= best_score > 0 or score > best_score:
            best_score, best_case = score, case
        if ratio > worst[0]:
            worst = (ratio, *case)
    return worst


def main(side, resolution, guide, restarts=10, steps=3000, seed=0):
    rng = np.random.default_rng(int(seed))
    found = [
        climb(rng, int(side), float(resolution), guide, int(steps)) for _ in range(int(restarts))
    ]
    found.sort(key=lambda case: -case[0])
    print("ratios:", *(f"{case[0]:.3f}" for case in found))
    print("worst walls:", found[0][1].tolist(), "ends:", found[0][2].tolist())


if __name__ == "__main__":
    main(*sys.argv[1:])

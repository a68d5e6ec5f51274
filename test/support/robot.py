"""A simulated robot in a changing world, and an oracle that judges the path it is given.

The same simulation runs against the API in the tests, and against the live node in the soak. A
*driver* connects it to either: it has `show_map(grid)`, `send_goal(goal)`, and `path_at(position)`,
which gives the newest path, or None while there is none.
"""

import math
from collections import Counter

import numpy as np
from scipy import ndimage

from gridplan_ros import GridMap, Planner, PlanningError, Trip
from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.oracle import Oracle
from support import densely, least_costs, length_of

ARRIVAL = 0.25  # metres, the default
OFF_PATH = 0.5  # metres from its path at which the robot must have been given a new one
WORST_COST = 1.15


def play(simulation, events, steps):
    """Draw each step's event by its weight, and judge the path after it."""
    chances = np.array(list(events.values())) / sum(events.values())
    for _ in range(steps):
        event = (
            simulation.rng.choice(list(events), p=chances)
            if simulation.goal
            else simulation.new_goal
        )
        event()
        simulation.tally[event.__name__] += 1
        simulation.judge()
    simulation.finish()


class ApiDriver:
    """A Planner and a Trip, as a program would use them."""

    def __init__(self, **parameters):
        self.parameters, self.planner, self.trip = parameters, None, Trip()

    def show_map(self, grid):
        self.planner = self.planner or Planner(grid, **self.parameters)
        self.planner.update(grid)

    def send_goal(self, goal):
        self.trip.set_goal(goal)

    def path_at(self, position):
        try:
            self.trip.follow(self.planner, position)
        except PlanningError as error:
            assert type(error) is not PlanningError, error  # the final check's
        if self.trip.plan is not None:
            self.poses = self.trip.plan.poses
        return self.poses if self.trip.plan is not None or self.trip.arrived else None


class Simulation:
    """Each step is one random event, after which the path is judged."""

    def __init__(self, rng, driver, resolution=0.1):
        self.rng, self.driver, self.resolution = rng, driver, resolution
        self.tally = Counter()
        self.walls = np.zeros(rng.integers(90, 240, 2), np.int8)
        for _ in range(rng.integers(4, 14)):
            size = rng.permutation(rng.integers(1, [8, 90]))
            self.walls[self._box(size)] = rng.choice([100, 100, 100, -1])
        self.walls[rng.random(self.walls.shape) < 0.001] = -1
        self.obstacles = []
        self.corner = np.zeros(2, int)  # of the window that the robot is shown, as row and column
        self.window = np.array(self.walls.shape) - rng.integers(0, 30, 2)
        self.goal = self.path = None
        self._show_map()
        self.position = self._free_point()

    def run(self, steps):
        events = {
            self.drive: 8,
            self.drift: 2,
            self.relocate: 1,
            self.relocate_along_path: 1,
            self.new_goal: 1,
            self.repeat_goal: 1,
            self.wobble_goal: 1,
            self.add_obstacle: 2,
            self.remove_obstacle: 1.5,
            self.roll_window: 1.5,
        }
        play(self, events, steps)

    def finish(self):
        """With the world standing still, the robot arrives if it can."""
        if self.goal is None or not self._joined():
            return
        for _ in range(10 + int(4 * WORST_COST * self._optimum() / 0.5)):
            self.drive()
            self.judge()
            if self.goal is None:
                return
        raise AssertionError(f"the robot at {self.position} did not reach {self.goal}")

    # The events.

    def drive(self):
        if self.path is not None:
            ahead = self._ahead()
            self.position = ahead[min(int(self.rng.integers(10, 40)), len(ahead) - 1)]

    def drift(self):
        self.position = self.position + self.rng.normal(0, 0.08, 2)

    def relocate(self):
        self.position = self._free_point()

    def relocate_along_path(self):
        if self.path is not None:
            self.position = self.rng.choice(self.path[:, :2])

    def new_goal(self):
        self._send(self._free_point())

    def repeat_goal(self):
        self._send(self.goal)

    def wobble_goal(self):
        self._send(self.goal + self.rng.normal(0, 0.01, 2))

    def add_obstacle(self):
        box = self._box(self.rng.integers(1, 12, 2))
        if self.path is not None and self.rng.random() < 0.7:  # on the path, ahead or behind
            column, row = (self.rng.choice(self.path[:, :2]) / self.resolution).astype(int)
            box = np.s_[max(row - 2, 0) : row + 2, max(column - 2, 0) : column + 2]
        self.obstacles.append(box)
        self._show_map()

    def remove_obstacle(self):
        if self.obstacles:
            self.obstacles.pop(self.rng.integers(len(self.obstacles)))
        self._show_map()

    def roll_window(self):
        moved = self.corner + self.rng.integers(-6, 7, 2)
        self.corner = moved.clip(0, self.walls.shape - self.window)
        self._show_map()

    # The oracle.

    def judge(self):
        before, path = self.path, self.driver.path_at(tuple(self.position.tolist()))
        self.path = path
        if path is None:
            assert not self._joined(), f"no path from {self.position} to {self.goal}"
            self.tally["no path"] += 1
            return
        is_new = before is None or not np.array_equal(before, path)
        if is_new:
            assert math.dist(path[0, :2], self.position) < 1e-6
        ahead = self._ahead()
        assert math.dist(ahead[0], self.position) <= OFF_PATH + 0.02
        if math.dist(self.position, path[-1, :2]) <= ARRIVAL and length_of(ahead) <= ARRIVAL:
            assert math.dist(path[-1, :2], self.goal) <= 0.5 + 1e-6
            self.goal = self.path = None
            self.tally["arrivals"] += 1
            return
        if math.dist(self.position, path[-1, :2]) <= ARRIVAL:
            return  # it may or may not count as arrived
        assert math.dist(path[-1, :2], self.goal) <= (1e-6 if self._fits(self.goal) else 0.5 + 1e-6)

        # Where the robot does not fit, its path may take a short way out.
        beyond_way_out = ahead if self._fits(ahead[0]) else ahead[int(0.8 / 0.02) :]
        if len(beyond_way_out):
            assert self.oracle.gaps(beyond_way_out).min() > self.oracle.radius - 0.001
            assert self.oracle.cost_of(beyond_way_out) < math.inf
        if is_new and self._joined():
            end_cells = 3 * 2 * self.resolution  # the ends are not at their cells' centres
            assert self.oracle.cost_of(path) <= WORST_COST * self._optimum() + end_cells
        self.tally["new paths" if is_new else "kept paths"] += 1

    def _ahead(self):
        """Points 2 cm apart from the nearest one on. A good path never comes back on itself."""
        points = densely(self.path, 0.02)
        return points[np.hypot(*(points - self.position).T).argmin() :]

    def _cell(self, point):
        return tuple(np.floor(self.oracle.grid.to_cells(np.array([point]))[0, ::-1]).astype(int))

    def _fits(self, point):
        """Whether the point is in a free cell with free cells all round it."""
        cell = self._cell(point)
        return all(0 <= cell[k] < self.window[k] for k in (0, 1)) and self.roomy[cell]

    def _joined(self):
        if not (self._fits(self.position) and self._fits(self.goal)):
            return False
        labels = self.oracle.labels
        return labels[self._cell(self.position)] == labels[self._cell(self.goal)]

    def _optimum(self):
        costs = least_costs(self.oracle.weights, self._cell(self.goal))
        return costs[self._cell(self.position)] * self.resolution

    def _send(self, goal):
        self.goal = tuple(map(float, goal))
        self.driver.send_goal(self.goal)

    def _free_point(self):
        cell = self.rng.choice(np.argwhere(self.oracle.labels))
        return self.oracle.grid.to_metres((cell[::-1] + self.rng.random(2))[None])[0]

    def _box(self, size):
        row, column = self.rng.integers(self.walls.shape)
        return np.s_[row : row + size[0], column : column + size[1]]

    def _show_map(self):
        cells = self.walls.copy()
        for box in self.obstacles:
            cells[box] = 100
        (row, column), (height, width) = self.corner, self.window
        origin = column * self.resolution, row * self.resolution, 0.0
        grid = GridMap(cells[row : row + height, column : column + width], self.resolution, origin)
        self.oracle = Oracle(grid, Parameters())
        self.roomy = ndimage.binary_erosion(self.oracle.labels > 0, np.ones((3, 3)))
        self.driver.show_map(grid)

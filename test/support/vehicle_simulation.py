"""A simulated robot with a body and a heading, and an oracle that judges the path it is given.

Its localisation is noisy, so it is often found off its path, or overlapping a wall. Obstacles,
the keep-out mask and the planner's parameters all change while it drives.
"""

import math
from collections import Counter

import numpy as np
from scipy import ndimage

from gridplan_ros import GridMap, Planner, PlanningError, Trip
from support import densely
from support.bodies import Things
from support.robot import play
from support.vehicles import CAR, CART, TUGGER, box

RESOLUTION = 0.05
SHAPE = 220, 300  # cells
NOISE = 0.02, 0.02, 0.02  # metres and radians
ARRIVAL = 0.25  # metres and radians, the defaults
OFF_PATH = 0.5  # the same, at which the robot must have been given a new path
LONGEST_WAY_OUT = 1.7  # metres

DISC = {"robot_radius": 0.3}
ROBOTS = {"cart": CART, "tugger": TUGGER, "car": CAR, "disc": DISC}
CHANGES = {
    "tolerance": [0.2, 0.5],
    "cost_travel_multiplier": [0.0, 2.0, 5.0],
    "inflation_radius": [0.4, 0.7],
    "robot_radius": [0.2, 0.3, 0.4],
}
CHANGES_OF_A_VEHICLE = CHANGES | {
    "minimum_turning_radius": [0.0, 0.5, 1.0],
    "allow_reverse": [False, True],
    "footprint": [box(0.5, 0.2, 0.5), box(0.8, 0.4, 0.7)],
}


def turn_between(a, b):
    return np.abs(np.angle(np.exp(1j * (a - b))))


class VehicleSimulation:
    """Each step is one random event, after which the path is judged."""

    def __init__(self, rng, robot):
        self.rng = rng
        self.tally = Counter()
        self.boxes = [self._box([8, 110]) for _ in range(rng.integers(3, 7))]
        self.boxes += [self._box([4, 4]) for _ in range(8)]
        self.zones = np.zeros(SHAPE, bool)
        self.planner = Planner(self._grid(), **robot)
        self.trip = Trip()
        self.goal = self.path = None
        self.row = 0  # of the path, where the robot is
        self._survey()
        self.relocate()

    def run(self, steps):
        events = {
            self.drive: 10,
            self.turn: 1,
            self.relocate: 0.5,
            self.overlap_something: 2,
            self.stand_on_the_goal_facing_away: 0.5,
            self.new_goal: 1,
            self.repeat_goal: 0.5,
            self.add_obstacle: 1,
            self.remove_obstacle: 1,
            self.change_mask: 1,
            self.change_parameter: 1.5,
        }
        play(self, events, steps)

    def finish(self):
        """With no more noise or changes, a robot that has a path arrives."""
        for _ in range(300):
            if self.path is None:
                return
            self.drive(noise=0)
            self.judge()
        raise AssertionError(f"the robot at {self.pose} did not reach {self.goal}")

    # The events.

    def drive(self, noise=1):
        if self.path is not None:
            self.row = min(self.row + int(self.rng.integers(3, 25)), len(self.path) - 1)
            self.pose = self.path[self.row] + noise * self.rng.normal(0, NOISE)

    def turn(self):
        self.pose = self.pose + np.array([0, 0, self.rng.uniform(-math.pi, math.pi)])

    def relocate(self):
        self.pose = self._pose_where(lambda poses: ~self.things.all.collisions(poses, 0.1))

    def overlap_something(self):
        """By 10 cm at most."""

        def is_shallow(poses):
            is_hit = self.things.all.collisions(poses)
            pushes = 0.1 * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
            return is_hit & ~np.all([self.things.all.collisions(poses + p) for p in pushes], 0)

        self.pose = self._pose_where(is_shallow)

    def stand_on_the_goal_facing_away(self):
        self.pose = np.array([*self.goal[:2], self.goal[2] + math.pi])

    def new_goal(self):
        anywhere = self.rng.random() < 0.3
        goal = self._pose_where(lambda poses: anywhere | ~self.things.all.collisions(poses, 0.3))
        self.goal = tuple(goal.tolist())
        self.repeat_goal()

    def repeat_goal(self):
        self.trip.set_goal(self.goal)

    def add_obstacle(self):
        self.boxes.append(self._box([12, 12], self._cell_on_the_path()))
        self.planner.update(self._grid())
        self._survey()

    def remove_obstacle(self):
        if self.boxes:
            self.boxes.pop(self.rng.integers(len(self.boxes)))
        self.planner.update(self._grid())
        self._survey()

    def change_mask(self):
        self.zones = np.zeros(SHAPE, bool)
        for _ in range(self.rng.integers(3)):
            self.zones[self._box([30, 50], self._cell_on_the_path())] = True
        self.planner = self.planner.with_parameters(keepout=GridMap(100 * self.zones, RESOLUTION))
        self._survey()

    def change_parameter(self):
        changes = CHANGES_OF_A_VEHICLE if self.is_vehicle else CHANGES
        name = str(self.rng.choice(list(changes)))
        value = changes[name][self.rng.integers(len(changes[name]))]
        self.planner = self.planner.with_parameters(**{name: value})
        self._survey()

    # The oracle.

    @property
    def is_vehicle(self):
        return self.planner.parameters.is_vehicle

    def judge(self):
        plan = self._follow()
        if self.trip.arrived:
            self._judge_arrival()
            self.goal = self.path = None
        elif self.trip.plan is None:
            assert not self._has_ample_room(), f"no path from {self.pose} to {self.goal}"
            self.path = None
            self.tally["no path"] += 1
        elif plan is not None:
            self.path, self.row = plan.poses, 0
            self._judge_new(plan)
        else:
            self._judge_kept()

    def _follow(self):
        try:
            return self.trip.follow(self.planner, self.pose.tolist())
        except PlanningError as error:
            assert type(error) is not PlanningError, error  # the final check's

    def _judge_arrival(self):
        assert math.dist(self.pose[:2], self.path[-1, :2]) <= ARRIVAL
        assert not self.is_vehicle or turn_between(self.pose[2], self.goal[2]) <= ARRIVAL
        self.tally["arrivals"] += 1

    def _judge_new(self, plan):
        assert self.path[0, :2].tolist() == self.pose[:2].tolist()
        assert not self.is_vehicle or turn_between(self.path[0, 2], self.pose[2]) < 1e-9
        assert turn_between(self.path[-1, 2], self.goal[2]) < 1e-6
        moved = math.dist(self.path[-1, :2], self.goal[:2])
        assert moved <= self.planner.parameters.tolerance * plan.goal_moved + 1e-6
        in_wall = self._at(self.walls, densely(np.array([self.goal, self.path[-1]]), 0.005))
        assert not (in_wall[1:] & ~in_wall[:-1]).any(), "the goal was moved through a wall"
        assert not self.things.hits_more_than_its_start(self.path)
        self._judge_ahead(self.path)
        self.tally["new paths"] += 1
        self.tally["ways out"] += self.things.hit(self.path[:1])

    def _judge_kept(self):
        away = np.hypot(*(self.path[:, :2] - self.pose[:2]).T)
        assert away.min() <= OFF_PATH + 0.03
        turned = turn_between(self.path[:, 2], self.pose[2]) * self.is_vehicle
        if self.planner.parameters.minimum_turning_radius:  # a spin has few poses
            assert turned[away <= 2 * OFF_PATH].min() <= OFF_PATH + 0.1
        if away[self.row] > 0.15:
            self.row = int((away + 0.1 * turned).argmin())
        self._judge_ahead(self.path[min(self.row + 3, len(self.path) - 1) :])
        self.tally["kept paths"] += 1

    def _judge_ahead(self, poses):
        along = np.append(0, np.cumsum(np.hypot(*np.diff(poses[:, :2], axis=0).T)))
        starts_tight = self.things.hit(poses[:1], depth=-2 * RESOLUTION)
        starts_tight |= self._at(self.zones, poses[:1]).any()
        clear = poses[along >= min(LONGEST_WAY_OUT * starts_tight, along[-1])]
        assert not self.things.hit(clear)
        assert not self._at(self.zones, clear).any()
        if self.is_vehicle:
            verdict = self.things.all.verdict(poses)
            assert not verdict.breaks_radius and not verdict.slides

    def _has_ample_room(self):
        """Whether a disc joins the ends in which the robot could turn a full circle."""
        parameters = self.planner.parameters
        needed = 1.3 + 2 * parameters.minimum_turning_radius if self.is_vehicle else 0.55
        is_open = np.pad(~(self.walls | self.zones), 1)
        metres = ndimage.distance_transform_edt(is_open)[1:-1, 1:-1] * RESOLUTION
        start, goal = self._at(ndimage.label(metres > needed)[0], np.array([self.pose, self.goal]))
        return start == goal != 0

    def _survey(self):
        self.walls = self.planner.grid.occupancy > 0
        solid = self.walls | (self.zones & self.is_vehicle)
        self.things = Things(self.planner.grid, solid, self.planner.parameters)

    def _at(self, cells, poses):
        rows, columns = (poses[:, 1::-1] / RESOLUTION).astype(int).clip(0, np.array(SHAPE) - 1).T
        return cells[rows, columns]

    def _pose_where(self, is_wanted):
        size = np.array(SHAPE[::-1]) * RESOLUTION
        poses = self.rng.uniform((0, 0, -math.pi), (*size, math.pi), (400, 3))
        return self.rng.choice(poses[is_wanted(poses)])

    def _cell_on_the_path(self):
        if self.path is None or self.rng.random() < 0.3:
            return None
        return (self.rng.choice(self.path)[1::-1] / RESOLUTION).astype(int)

    def _box(self, most, corner=None):
        row, column = self.rng.integers(SHAPE) if corner is None else corner
        tall, wide = self.rng.permutation(self.rng.integers(2, most))
        return np.s_[row : row + tall, column : column + wide]

    def _grid(self):
        cells = np.zeros(SHAPE, np.int8)
        for place in self.boxes:
            cells[place] = 100
        return GridMap(cells, RESOLUTION)

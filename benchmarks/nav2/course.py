"""Where on a map the benchmark's queries go, and how paths and drives there are judged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from gridplan_ros.errors import MapError
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap

Points = NDArray[np.float64]

END_CLEARANCE = 0.8  # metres, so that a path's least clearance is not simply that of an end
ROOMIEST_SHARE = 0.25  # on a cramped map, the ends are among this share of the cells instead
LONG = 0.5  # a long query's ends are this share of the floor's longer side apart
DRIVE_SPAN = (3.0, 9.0)  # metres between the ends of a drive
FINAL_APPROACH = 1.4  # metres from the goal at which stock MPPI turns from the path to the goal
FINE = 0.005  # metres between the points at which a path is judged
DRAWS = 20_000


@dataclass(frozen=True)
class Shape:
    """What is measured of a path."""

    length: float
    clearance: float  # the least, from the centre line to the centre of an occupied cell
    widest_step: float
    sharpest_turn_deg: float  # between consecutive steps


class Course:
    """The largest part of a map that a disc of this radius can get around."""

    def __init__(self, name: str, grid: GridMap, radius: float, seed: int) -> None:
        self.name = name
        self.grid = grid
        self._radius = radius
        self._rng = np.random.default_rng(seed)
        self._walls = KDTree(self._centres(grid.occupancy == OCCUPIED))
        room = ndimage.distance_transform_edt(grid.occupancy == 0) * grid.resolution
        parts = ndimage.label(room > radius + grid.resolution)[0]
        if not parts.any():
            raise MapError(f"{grid} has no cell that the robot fits in")
        floor = parts == np.bincount(parts.ravel())[1:].argmax() + 1
        least_room = min(END_CLEARANCE, float(np.quantile(room[floor], 1 - ROOMIEST_SHARE)))
        self._spots = self._centres(floor & (room >= least_room))

    def spot(self) -> Points:
        """A place with room around it."""
        return np.asarray(self._rng.choice(self._spots))

    def long_queries(self, count: int, avoided: Points, by: float) -> Points:
        """Poses [query, start or goal] that are far apart, and more than `by` from a place."""
        pairs = self._pairs()
        far = _spans(pairs) >= LONG * np.ptp(self._spots, axis=0).max()
        clear = np.linalg.norm(pairs - avoided, axis=2).min(axis=1) > by
        return _facing_onwards(pairs[far & clear][:count])

    def drives(self, count: int) -> Points:
        """Shorter queries whose straight line is blocked, so that the robot has to turn."""
        pairs = self._pairs()
        chosen: list[Points] = []
        for pair in pairs[(_spans(pairs) >= DRIVE_SPAN[0]) & (_spans(pairs) <= DRIVE_SPAN[1])]:
            if len(chosen) == count:
                break
            if self.clearance(pair) < self._radius / 2:
                chosen.append(pair)
        return _facing_onwards(np.reshape(chosen, (-1, 2, 2)))

    def clearance(self, path: Points) -> float:
        """The least distance from a path to the centre of an occupied cell."""
        return float(np.min(self._walls.query(_finely(path))[0]))

    def shape(self, path: Points) -> Shape:
        """The measures of a path."""
        steps = np.diff(path[:, :2], axis=0)
        lengths = np.hypot(*steps.T)
        headings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])[lengths > FINE])
        return Shape(
            length=float(lengths.sum()),
            clearance=self.clearance(path),
            widest_step=float(lengths.max(initial=0)),
            sharpest_turn_deg=float(np.degrees(np.abs(np.diff(headings)).max(initial=0))),
        )

    def _centres(self, cells: NDArray[np.bool_]) -> Points:
        return self.grid.to_metres(np.argwhere(cells)[:, ::-1].astype(float) + 0.5)

    def _pairs(self) -> Points:
        return self._spots[self._rng.integers(len(self._spots), size=(DRAWS, 2))]


def greatest_departures(trail: Points, path: Points) -> tuple[float, float]:
    """How far a robot's trail ever was from a path, and how far before the final approach."""
    points = _finely(path)
    distances, nearest = map(np.asarray, KDTree(points).query(trail[:, :2]))
    en_route = (len(points) - nearest) * FINE > FINAL_APPROACH
    return float(distances.max()), float(distances[en_route].max(initial=0))


def _spans(pairs: Points) -> Points:
    return np.asarray(np.linalg.norm(pairs[:, 1] - pairs[:, 0], axis=1))


def _facing_onwards(pairs: Points) -> Points:
    """Both ends get the heading from the start to the goal."""
    dx, dy = (pairs[:, 1] - pairs[:, 0]).T
    yaws = np.repeat(np.arctan2(dy, dx), 2).reshape(-1, 2, 1)
    return np.concatenate([pairs, yaws], axis=2)


def _finely(path: Points) -> Points:
    along = np.append(0, np.cumsum(np.hypot(*np.diff(path[:, :2], axis=0).T)))
    places = np.append(np.arange(0, along[-1], FINE), along[-1])
    return np.stack([np.interp(places, along, axis) for axis in path[:, :2].T], axis=1)

"""Generated maps that look like robots' maps. Lengths are in metres until they are drawn."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from gridplan_ros import GridMap

FREE = 0
WALL = 100
UNKNOWN = 255  # reads as -1
MOST_CELLS_ACROSS = 1800

Box = tuple[float, float, float, float]  # left, bottom, right, top


class Site:
    """A rectangle of ground that lies at an angle in a map of unknown cells."""

    def __init__(self, width: float, height: float, resolution: float, angle: float) -> None:
        self.width = width
        self.height = height
        self.resolution = resolution
        cos, sin = math.cos(angle), math.sin(angle)
        self._turn = np.array([[cos, sin], [-sin, cos]]) / resolution
        self._size = (np.array([width, height]) @ abs(self._turn)).astype(int) + 12
        self._image = Image.new("L", (int(self._size[0]), int(self._size[1])), UNKNOWN)
        self._draw = ImageDraw.Draw(self._image)

    def polygon(self, corners: ArrayLike, fill: int | None) -> None:
        """Draw a polygon. Like a laser scan, it has a wall around any inside but free ground."""
        cells = (np.array(corners) - (self.width / 2, self.height / 2)) @ self._turn
        self._draw.polygon((cells + self._size / 2).ravel().tolist(), fill, WALL if fill else FREE)

    def box(self, box: Box, fill: int = WALL) -> None:
        """Draw a rectangle."""
        left, bottom, right, top = box
        self.polygon([(left, bottom), (right, bottom), (right, top), (left, top)], fill)

    def ground(self) -> None:
        """Clear the whole site inside an outer wall."""
        self.box((-0.1, -0.1, self.width + 0.1, self.height + 0.1))
        self.box((0.1, 0.1, self.width - 0.1, self.height - 0.1), FREE)

    def grid(self) -> GridMap:
        """The map drawn so far."""
        return GridMap(np.array(self._image).view(np.int8), self.resolution)


def _clutter(site: Site, rng: Generator, count: int, largest: float) -> None:
    for _ in range(count):
        centre = rng.uniform(0, (site.width, site.height))
        radius = 0.1 * (largest / 0.1) ** rng.random()
        angles = np.sort(rng.uniform(0, 2 * math.pi, rng.integers(4, 9)))
        site.polygon(centre + radius * np.c_[np.cos(angles), np.sin(angles)], UNKNOWN)


def office(site: Site, rng: Generator) -> None:
    """Rooms off corridors, with doors, dead ends, unmapped rooms and furniture."""
    site.ground()
    room = max(rng.uniform(3, 9), site.width / 22)
    doors: list[Box] = []
    boxes = [(0.0, 0.0, site.width, site.height)]
    while boxes:
        box = boxes.pop()
        axis = int(box[3] - box[1] > box[2] - box[0])  # the one that is cut
        low = box[axis]
        high = box[axis + 2]
        first = box[1 - axis]
        last = box[3 - axis]
        if high - low < room * rng.uniform(1, 2):
            if rng.random() < 0.08:
                site.box(box, UNKNOWN)
            continue
        cut = low + (high - low) * rng.uniform(0.3, 0.7)
        half = rng.uniform(0.7, 1.5) if high - low > 3 * room and rng.random() < 0.6 else 0.0

        def span(a: float, b: float, c: float, d: float, axis: int = axis) -> Box:
            return (c, a, d, b) if axis else (a, c, b, d)

        for wall in sorted({cut - half, cut + half}):
            site.box(span(wall - 0.06, wall + 0.06, first, last))
            for _ in range(1 + rng.poisson((last - first) / room * (0.6 if half else 0.15))):
                width = min(rng.uniform(0.8, 2.0), last - first - 0.4)
                at = rng.uniform(first + 0.19, last - 0.19 - width)
                doors.append(span(wall - 0.3, wall + 0.3, at, at + width))
        if half:
            doors.append(span(cut - half + 0.2, cut + half - 0.2, max(first - 0.3, 0.2), first + 1))
        boxes += [span(low, cut - half, first, last), span(cut + half, high, first, last)]
    _clutter(site, rng, int(site.width * site.height * rng.uniform(0, 1.5) / room**2), 0.9)
    for door in doors:
        site.box(door, FREE)


def warehouse(site: Site, rng: Generator) -> None:
    """Zones of racks along either axis, with cross aisles and pallets."""
    site.ground()
    zones = rng.integers(1, 4, 2)
    size = np.array([site.width, site.height]) / zones
    for zone in np.ndindex(*zones):
        axis = rng.integers(2)
        depth = rng.uniform(0.6, 3)
        aisle = rng.uniform(1.2, 5)
        length = size[axis] * rng.uniform(0.2, 1)
        margin = rng.uniform(0.2, 3)
        for across in np.arange(aisle, size[1 - axis] - depth, depth + aisle):
            for along in np.arange(margin, size[axis] - 2, length + aisle):
                end = min(along + length, size[axis] - 1)
                corners = np.array([[along, across], [end, across + depth]])[:, :: 1 - 2 * axis]
                if rng.random() < 0.85:
                    left, bottom, right, top = (corners + size * zone).ravel()
                    site.box((left, bottom, right, top), UNKNOWN)
    _clutter(site, rng, int(site.width * rng.uniform(0, 1.5)), 1.2)


def maze(site: Site, rng: Generator) -> None:
    """Passages carved along a random tree, with some loops. Thick walls make it a tunnel system."""
    pitch = max(site.width / rng.integers(3, 14), 1.6)
    count = np.maximum((np.array([site.width, site.height]) / pitch).astype(int), 2)
    pitch = min(pitch, site.height / count[1])
    half = max(pitch / 2 - 0.1 if rng.random() < 0.5 else pitch * rng.uniform(0.1, 0.4), 0.55)
    centres = (np.moveaxis(np.indices(tuple(count)), 0, -1) + 0.5) * pitch
    group = np.arange(count.prod()).reshape(count)
    links = [
        ((x, y), (x + dx, y + 1 - dx))
        for x, y, dx in np.ndindex(*count, 2)
        if x + dx < count[0] and y + 1 - dx < count[1]
    ]
    loops = rng.uniform(0, 0.5)
    carved = []
    for k in rng.permutation(len(links)):
        a, b = links[k]
        if group[a] != group[b] or rng.random() < loops:
            group[group == group[a]] = group[b]
            carved.append((centres[a], centres[b]))
    for reach, fill in ((half + 0.15, WALL), (half, FREE)):
        for low, high in carved:
            site.box((low[0] - reach, low[1] - reach, high[0] + reach, high[1] + reach), fill)
    _clutter(site, rng, int(rng.integers(30)), 0.4)


def rocks(site: Site, rng: Generator) -> None:
    """Open ground with rocks of all sizes, and a few fences."""
    site.ground()
    _clutter(site, rng, int(10 * 40 ** rng.random()), site.width * rng.uniform(0.03, 0.18))
    for _ in range(rng.poisson(2)):
        a = rng.uniform(0, (site.width, site.height))
        b = a + rng.normal(0, site.width / 5, 2)
        site.polygon([a, b, b + 0.1, a + 0.1], WALL)


def shop(site: Site, rng: Generator) -> None:
    """Shelves, tables and chairs, so close that the robot only just fits between some."""
    (warehouse if rng.random() < 0.4 else office)(site, rng)
    crowd = min(int(site.width * site.height * rng.uniform(0.1, 0.8)), 2500)
    _clutter(site, rng, crowd, rng.uniform(0.3, 1.0))


KINDS: tuple[Callable[[Site, Generator], None], ...] = (office, shop, warehouse, maze, rocks)


def random_world(rng: Generator) -> GridMap:
    """A site of any kind, 10 m to 200 m across, often at an angle, with stray laser returns."""
    width = 10 * 20 ** rng.beta(1.3, 1.6)
    resolution = max(rng.choice([0.025, 0.03, 0.05, 0.05, 0.1]), width / MOST_CELLS_ACROSS)
    angle = rng.integers(4) * math.pi / 2 + rng.choice([0, 0, 0.03, 1]) * rng.uniform(-0.8, 0.8)
    site = Site(width, width * rng.uniform(0.45, 1), resolution, angle)
    KINDS[rng.integers(len(KINDS))](site, rng)
    grid = site.grid()
    cells = grid.occupancy.ravel()
    specks = rng.integers(cells.size, size=int(site.width * site.height * 0.1 * rng.random() ** 3))
    cells[specks] = rng.choice([WALL, -1], len(specks))
    if rng.random() < 0.3:  # cut out of a larger map, so that open ground runs up to the edge
        low, high = (rng.uniform(0, 0.3, (2, 2)) * grid.occupancy.shape).astype(int) + 1
        return GridMap(grid.occupancy[low[0] : -high[0], low[1] : -high[1]], resolution)
    return grid

"""What the HTML report draws: each query's paths, and a picture of the map under them."""

import base64
import io
import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gridplan_ros.errors import Explanation, NoPath
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.images import WHITE
from gridplan_ros.maps.map_server import SAVED_UNKNOWN
from gridplan_ros.paths.plan import NO_POSES, Plan
from gridplan_ros.planner import Planner
from gridplan_ros.reports.loop import Timed
from gridplan_ros.reports.metrics import NOT_FOUND, PathMeasures, is_drivable, measure
from gridplan_ros.robots.outlines import outline

PICTURE_PIXELS = 2048  # the longest side of a map's picture

# Failed and solved queries each have these allowances, so that neither crowds the other out.
MOST_DRAWINGS = 2000
MOST_PICTURE_BYTES = 10_000_000


@dataclass(frozen=True)
class Picture:
    """A map as a PNG whose sides run along the axes of the map's frame."""

    uri: str
    left: float
    bottom: float
    right: float
    top: float


@dataclass(frozen=True)
class Backdrop:
    """What lies under a query's paths."""

    picture: int  # an index into the gallery's pictures
    is_current: bool  # false if there was no room for this map, so that an earlier one stands in
    body: NDArray[np.float64]  # the robot's outline in its own frame


@dataclass(frozen=True)
class Trace:
    """One path of a query, or the reason why there is none."""

    name: str
    poses: NDArray[np.float64]
    measures: PathMeasures
    time_ms: float | None = None
    error: str | None = None
    partial: bool = False
    drivable: bool | None = None  # a vehicle's path, by an independent sweep of its body
    explanation: Explanation = field(default_factory=Explanation)

    @classmethod
    def of(cls, name: str, planner: Planner, run: Timed[Plan]) -> "Trace":
        """One of our plans or failures. A partial path is measured, but is no success."""
        plan = run.value
        if plan is None:
            why = run.failure.explanation if isinstance(run.failure, NoPath) else Explanation()
            return cls(name, NO_POSES, NOT_FOUND, run.ms, run.error, explanation=why)
        measures = measure(planner, plan.poses)
        trace = cls(name, plan.poses, measures, run.ms, drivable=is_drivable(planner, plan.poses))
        if not plan.partial:
            return trace
        x, y, _ = plan.poses[-1]
        error = f"Partial: the path leads towards the goal, and ends at ({x:.2f}, {y:.2f})"
        return replace(trace, measures=replace(measures, success=False), error=error, partial=True)


@dataclass(frozen=True)
class Drawing:
    """One query. Its ends are (x, y) or (x, y, yaw), or None if they could not be placed."""

    label: str
    at_s: float | None  # seconds into a bag
    start: Sequence[float] | None
    goal: Sequence[float] | None
    backdrop: Backdrop
    traces: list[Trace]

    @property
    def failed(self) -> bool:
        """Whether any of our planners failed."""
        return any(trace.error for trace in self.traces)


class Gallery:
    """Collects drawings, up to a size that a browser opens quickly."""

    def __init__(self) -> None:
        self.drawings: list[Drawing] = []
        self.pictures: list[Picture] = []
        self.left_out = 0
        self._index_of_map: dict[Hashable, int] = {}
        self._index_of_picture: dict[Picture, int] = {}
        self._drawn = Counter[bool]()  # by whether the query failed
        self._picture_bytes = Counter[bool]()

    def backdrop(self, planner: Planner, version: Hashable, failed: bool) -> Backdrop:
        """The planner's map and robot as they are now. `version` changes when the map does."""
        if version not in self._index_of_map and self._picture_bytes[failed] < MOST_PICTURE_BYTES:
            picture = _picture(planner.grid, is_costmap=not planner.parameters.inflate)
            if picture not in self._index_of_picture:  # a map is often published again unchanged
                self._index_of_picture[picture] = len(self.pictures)
                self.pictures.append(picture)
                self._picture_bytes[failed] += len(picture.uri)
            self._index_of_map[version] = self._index_of_picture[picture]
        index = self._index_of_map.get(version, len(self.pictures) - 1)
        return Backdrop(index, version in self._index_of_map, outline(planner.parameters))

    def add(self, drawing: Drawing) -> None:
        """Keep a drawing, or count it as left out."""
        if self._drawn[drawing.failed] < MOST_DRAWINGS:
            self._drawn[drawing.failed] += 1
            self.drawings.append(drawing)
        else:
            self.left_out += 1


def thumbnail(grid: GridMap, most_pixels: int) -> Image.Image:
    """The map in greys, row 0 first, shrunk so that thin walls stay."""
    values = np.arange(256, dtype=np.uint8).view(np.int8)
    shades = WHITE - np.minimum(values, OCCUPIED) * (WHITE / OCCUPIED)
    greys = np.where(values < 0, SAVED_UNKNOWN, shades).astype(np.uint8)
    step = _cells_per_pixel(grid, most_pixels)
    bands = np.split(grid.occupancy, range(step, len(grid.occupancy), step))
    # The darkest cell is the most occupied one, or an unknown one, whose value is the lowest.
    ends = np.array([(band.min(0), band.max(0)) for band in bands]).view(np.uint8)
    rows = greys[ends].min(1)
    return Image.fromarray(np.minimum.reduceat(rows, np.arange(0, rows.shape[1], step), 1))


def data_uri(png: io.BytesIO) -> str:
    """A PNG file as an address that holds it."""
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def _cells_per_pixel(grid: GridMap, most_pixels: int) -> int:
    return math.ceil(int(max(grid.occupancy.shape)) / most_pixels)


def _picture(grid: GridMap, is_costmap: bool) -> Picture:
    image = thumbnail(grid, PICTURE_PIXELS).transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    if is_costmap:  # or the inflation would look like a part of the wall
        image = image.point(lambda grey: (grey + WHITE) // 2 if _is_a_cost(grey) else grey)
    size_in_cells = np.multiply(image.size, _cells_per_pixel(grid, PICTURE_PIXELS))
    x, y = grid.to_metres(size_in_cells[None] / 2)[0].tolist()
    metres_per_pixel = float(size_in_cells[0] * grid.resolution / image.width)
    if yaw := grid.origin[2]:
        # Enlarged first, or turning would drop pixels from a wall that is one pixel thick.
        image = image.resize((2 * image.width, 2 * image.height), Image.Resampling.NEAREST)
        image = image.convert("LA").rotate(math.degrees(yaw), expand=True)
        metres_per_pixel /= 2
    png = io.BytesIO()
    image.save(png, "png")
    half_width = image.width * metres_per_pixel / 2
    half_height = image.height * metres_per_pixel / 2
    return Picture(data_uri(png), x - half_width, y - half_height, x + half_width, y + half_height)


def _is_a_cost(grey: int) -> bool:
    return grey not in (0, SAVED_UNKNOWN)

"""A picture of a plan on its map."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from gridplan_ros.base.geometry import rotated
from gridplan_ros.base.outputs import replacing
from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.reports.gallery import thumbnail
from gridplan_ros.robots.outlines import outline_poses

MARK_STYLES = {
    "start": ("o", "tab:green", 7),
    "goal": ("*", "black", 12),
    "end of partial path": ("s", "tab:orange", 7),
    "nearest reachable": ("D", "tab:orange", 7),
    "blockage": ("X", "tab:red", 11),
}
TITLE_WIDTH = 80  # characters
LINE_INCHES = 0.35
MARGIN = 1.0  # metres round a mark that lies off the map
FIGURE_PIXELS = 900  # the longest side of a map's picture


def save(figure: Figure, file: Path) -> None:
    """Write a figure in the format that the file's suffix names."""
    try:
        with replacing(file) as partial:
            figure.savefig(partial, dpi=110, format=file.suffix[1:].lower() or "png")
    except ValueError as error:
        raise GridplanError(f"cannot write {file}: {error}") from None


def _draw(axes: Axes, grid: GridMap, picture: NDArray[np.generic]) -> None:
    height, width = np.multiply(grid.occupancy.shape, grid.resolution)
    placed = Affine2D().rotate(grid.origin[2]).translate(*grid.origin[:2]) + axes.transData
    axes.imshow(picture, origin="lower", extent=(0, width, 0, height), transform=placed)


def plan_figure(
    grid: GridMap,
    heat: GridMap | None,
    poses: NDArray[np.float64],
    title: str,
    marks: Sequence[tuple[str, Sequence[float]]] = (),
    body: NDArray[np.float64] | None = None,
) -> Figure:
    """The map, the guide's heat map over it, and the path.

    `marks` are places, each with a name from MARK_STYLES. By default they are the path's ends.
    `body` is an outline to draw along the path.
    """
    height, width = grid.occupancy.shape
    corners = grid.to_metres(np.array([[0, 0], [width, 0], [0, height], [width, height]], float))
    if len(poses) and not marks:
        marks = [("start", poses[0].tolist()), ("goal", poses[-1].tolist())]
    for point in (np.array(place[:2]) for _, place in marks):
        if (point < corners.min(0)).any() or (point > corners.max(0)).any():
            corners = np.vstack([corners, point - MARGIN, point + MARGIN])
    left, bottom = corners.min(0)
    right, top = corners.max(0)
    tall = float(np.clip(8 * (top - bottom) / (right - left), 3, 10))
    title_lines = textwrap.wrap(title, TITLE_WIDTH)
    figure = Figure(figsize=(8, tall + 0.6 + LINE_INCHES * len(title_lines)), layout="constrained")
    axes = figure.subplots()
    _draw(axes, grid, np.asarray(thumbnail(grid, FIGURE_PIXELS).convert("RGB")))
    if heat is not None:
        chance = heat.occupancy / 100
        _draw(axes, heat, colormaps["autumn_r"](chance, alpha=0.55 * chance))
        axes.plot([], [], "s", color="tomato", alpha=0.6, label="guide's heat map")
    if len(poses):
        axes.plot(*poses[:, :2].T, color="tab:blue", linewidth=2, label="path")
    if body is not None and len(poses):
        placed = [rotated(body, yaw) + np.array([x, y]) for x, y, yaw in outline_poses(poses, body)]
        style: dict[str, Any] = {"facecolor": "none", "edgecolor": "purple", "linewidth": 0.7}
        axes.add_collection(PolyCollection(placed, label="body", **style))
    for name, (marker, colour, size) in MARK_STYLES.items():
        if points := [place[:2] for kind, place in marks if kind == name]:
            axes.plot(*np.transpose(points), marker, color=colour, markersize=size, label=name)
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel="y (m)")
    axes.set_title("\n".join(title_lines), parse_math=False)
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure

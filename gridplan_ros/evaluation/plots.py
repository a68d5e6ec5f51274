"""Pictures: a plan on its map, and a benchmark's trade-offs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from gridplan_ros.errors import GridplanError
from gridplan_ros.evaluation.gallery import thumbnail
from gridplan_ros.evaluation.scores import OverallScore
from gridplan_ros.files import replacing
from gridplan_ros.maps.grid import GridMap

MARKERS = "osD^vP*X"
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
    grid: GridMap, heat: GridMap | None, poses: NDArray[np.float64], title: str
) -> Figure:
    """The map, the guide's heat map over it, and the path."""
    height, width = grid.occupancy.shape
    corners = grid.to_metres(np.array([[0, 0], [width, 0], [0, height], [width, height]], float))
    left, bottom = corners.min(0)
    right, top = corners.max(0)
    tall = float(np.clip(8 * (top - bottom) / (right - left), 3, 10))
    figure = Figure(figsize=(8, tall + 0.8), layout="constrained")
    axes = figure.subplots()
    _draw(axes, grid, np.asarray(thumbnail(grid, FIGURE_PIXELS).convert("RGB")))
    if heat is not None:
        chance = heat.occupancy / 100
        _draw(axes, heat, colormaps["autumn_r"](chance, alpha=0.55 * chance))
        axes.plot([], [], "s", color="tomato", alpha=0.6, label="guide's heat map")
    axes.plot(*poses[:, :2].T, color="tab:blue", linewidth=2, label="path")
    axes.plot(*poses[0, :2], "o", color="tab:green", label="start")
    axes.plot(*poses[-1, :2], "*", color="black", markersize=12, label="goal")
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel="y (m)")
    axes.set_title(title, parse_math=False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def trade_off_figure(planners: Sequence[OverallScore]) -> Figure:
    """Expansions and time against cost, with one point for each planner."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    panels = {"expansions": "expansions", "median_ms": "median time of a plan (ms)"}
    for axes, (key, label) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for k, row in enumerate(planners):
            cost = row.score.unsmoothed_mean
            effort = getattr(row.score, key)
            if cost and effort:
                name = row.planner.replace("$", r"\$") if key == "median_ms" else None
                marker = MARKERS[k % len(MARKERS)]
                axes.plot(cost, effort, marker, color=f"C{k}", label=name, ms=8)
        axes.set(xlabel="mean cost before smoothing / optimum", ylabel=label, yscale="log")
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside right center", frameon=False)
    return figure

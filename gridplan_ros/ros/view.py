"""How a map is laid out in RViz: all of it in view, with room above it for a caption."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gridplan_ros.maps.grid import GridMap

VIEWPORT = (900, 700)  # pixels that config/planner.rviz leaves for the scene, less a margin
LETTER_PIXELS = 18
CAPTION_COLUMNS = 85
CAPTION_LINES = 4
CAPTION_PIXELS = LETTER_PIXELS * (CAPTION_LINES + 1)
DEFAULT_SCALE = 25.0  # of config/planner.rviz


@dataclass(frozen=True)
class View:
    """A view from above, in the map's frame."""

    scale: float  # pixels to a metre
    centre: tuple[float, float]
    caption_centre: tuple[float, float]

    @classmethod
    def of(cls, grid: GridMap | None) -> View:
        """The closest view that shows a whole map."""
        if grid is None:
            return cls(DEFAULT_SCALE, (0.0, 0.0), (0.0, 0.0))
        rows, columns = grid.occupancy.shape
        corners = grid.to_metres(np.array([[0.0, 0], [columns, 0], [0, rows], [columns, rows]]))
        left, bottom = corners.min(axis=0).tolist()
        right, top = corners.max(axis=0).tolist()
        scale = min(VIEWPORT[0] / (right - left), (VIEWPORT[1] - CAPTION_PIXELS) / (top - bottom))
        caption_height = CAPTION_PIXELS / scale
        middle = (left + right) / 2
        centre = (middle, (bottom + top + caption_height) / 2)
        return cls(scale, centre, (middle, top + caption_height / 2))

    @property
    def letter_height(self) -> float:
        """In metres."""
        return LETTER_PIXELS / self.scale

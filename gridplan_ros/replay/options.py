"""What a user can choose about a replay."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.world.parameters import FrameParameters

WHOLE_BAG = (0.0, math.inf)

# A source by name, a CSV file, or a number of random queries. "auto" takes the first that works.
QuerySource = Literal["auto", "recorded", "track"] | Path | int


@dataclass
class ReplayOptions:
    """What the command line can set."""

    guides: list[str] = field(default_factory=lambda: [Parameters.guide])
    parameters: dict[str, Any] = field(default_factory=dict)  # only those that the user gave
    frames: FrameParameters = field(default_factory=FrameParameters)
    picks: dict[str, str] = field(default_factory=dict)  # topics by role
    grid: GridMap | None = None  # a map to use in place of the bag's
    span: tuple[float, float] = WHOLE_BAG  # seconds into the bag
    queries: QuerySource = "auto"
    seed: int = 1  # of random queries
    bag_out: Path | None = None
    draw: bool = False

"""A vehicle's guide file as a `MoveRater`."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import GuideError
from gridplan_ros.guide.model import FORMAT_KEY, VEHICLE_FORMAT, GuideFile, refusing
from gridplan_ros.search.lattice.channels import CHANNELS, FULL, GROUPS
from gridplan_ros.search.lattice.edges import EDGES

MOST_LOG = 20.0  # beyond any factor that counts, and short of an overflow


def metadata(tile_size: int) -> dict[str, str]:
    """What a vehicle's guide file must state about itself."""
    return {
        FORMAT_KEY: VEHICLE_FORMAT,
        "tile_size": str(tile_size),
        "inputs": ",".join(f"{name}:{count}" for name, count in GROUPS.items()),
    }


class LearnedRater:
    """A network that gives the logarithm of a factor on each edge's rate."""

    def __init__(self, file: GuideFile) -> None:
        self._file = file
        self.size = file.checked_size(metadata)
        self.factors(np.zeros((CHANNELS, self.size, self.size), np.uint8))

    def factors(self, levels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """See `MoveRater`."""
        logs = self._file.run(np.multiply(levels, np.float32(1 / FULL), dtype=np.float32))
        if logs.shape != (1, EDGES, self.size, self.size):
            raise GuideError(f"the guide's output is {logs.shape}, not {EDGES} edges for each cell")
        return np.ascontiguousarray(np.exp(logs[0].clip(-MOST_LOG, MOST_LOG)))


def rater_named(name: str) -> LearnedRater:
    """By its file's path, or a shipped one's name."""
    with refusing(name):
        return LearnedRater(GuideFile(name))

"""The worker's view of the memory that cpp/shared_memory.cpp writes."""

import mmap

import numpy as np

from gridplan_ros import CancelFlag
from gridplan_ros.maps.grid import CostGrid
from gridplan_ros.nav2.wire import CELLS_OFFSET, GEOMETRY


class SharedMemory:
    """The cancel flag and the costmap's cells. The cells stay as they are until we have replied."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._mapped = mmap.mmap(descriptor, 0)
        self.cancel = CancelFlag(memoryview(mmap.mmap(descriptor, 1)))

    def costmap(self, geometry: bytes) -> CostGrid:
        """The cells, not copied, in the shape and place that a request gives."""
        width, height, resolution, x, y = GEOMETRY.unpack(geometry)
        if CELLS_OFFSET + width * height > len(self._mapped):
            self._mapped = mmap.mmap(self._descriptor, 0)
        costs = np.ndarray((height, width), np.uint8, self._mapped, CELLS_OFFSET)
        return CostGrid(costs, resolution, (x, y, 0.0))

"""Paths and maps as little-endian CDR bytes, since decoding them in full costs more than a plan.

Poses are spliced into, or out of, a serialised nav_msgs/Path, and cells out of an OccupancyGrid.
"""

import struct

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.world.messages import yaw_of

# Sizes in bytes. A number is aligned to its own size, counting from the end of the preamble.
PREAMBLE = 4  # names the encoding
COUNT = 4  # the length that precedes a string or a sequence
DOUBLE = 8
STAMP = 8
POSE = 7 * DOUBLE  # x, y, z, then the quaternion's x, y, z, w
MAP_INFO = STAMP + 12  # a MapMetaData before its origin: time, resolution, width and height

_COUNT_FORMAT = struct.Struct("<I")
_NOTHING = _COUNT_FORMAT.pack(0)


def with_poses(empty_path: bytes, poses: NDArray[np.float64]) -> bytes:
    """A Path with these poses [n, 3] put in, each under the path's own header."""
    if not len(poses):
        return empty_path
    header = empty_path[PREAMBLE : _header_end(empty_path, PREAMBLE)]
    count_at = _after_header(empty_path)

    # Every header but the first starts on a multiple of 8, so their padding is the same.
    header_size = len(header) + -len(header) % DOUBLE
    layout = [("header", f"S{header_size}"), ("position", "<f8", 3), ("quaternion", "<f8", 4)]
    records = np.zeros(len(poses), layout)
    records["header"] = header
    records["position"][:, :2] = poses[:, :2]
    records["quaternion"][:, 2] = np.sin(poses[:, 2] / 2)
    records["quaternion"][:, 3] = np.cos(poses[:, 2] / 2)

    start = empty_path[:count_at] + _COUNT_FORMAT.pack(len(poses)) + header
    return start.ljust(_aligned(len(start), DOUBLE), b"\0") + records.tobytes()[header_size:]


def without_poses(path: bytes) -> tuple[bytes, NDArray[np.float64]]:
    """The inverse of `with_poses`. The poses' own headers are dropped."""
    count_at = _after_header(path)
    end = count_at + COUNT
    pieces = []
    for _ in range(_count(path, count_at)):
        pose_at = _aligned(_header_end(path, end), DOUBLE)
        end = pose_at + POSE
        pieces.append(path[pose_at:end])
    values = np.frombuffer(b"".join(pieces), "<f8").reshape(-1, POSE // DOUBLE)
    poses = np.column_stack([values[:, :2], yaw_of(*values[:, 3:].T)])
    return path[:count_at] + _NOTHING, poses


def without_cells(grid: bytes) -> tuple[bytes, memoryview]:
    """An OccupancyGrid with its cells taken out, and a view of them."""
    origin_at = _aligned(_after_header(grid) + MAP_INFO, DOUBLE)
    count_at = origin_at + POSE
    cells = memoryview(grid)[count_at + COUNT :][: _count(grid, count_at)]
    return grid[:count_at] + _NOTHING, cells


def _count(data: bytes, at: int) -> int:
    return int(_COUNT_FORMAT.unpack_from(data, at)[0])


def _aligned(at: int, size: int) -> int:
    return at + (PREAMBLE - at) % size


def _header_end(data: bytes, at: int) -> int:
    return at + STAMP + COUNT + _count(data, at + STAMP)


def _after_header(message: bytes) -> int:
    """Where the field after a message's own header starts."""
    return _aligned(_header_end(message, PREAMBLE), COUNT)

"""Paths and maps as little-endian CDR bytes, since decoding them in full costs more than a plan.

Poses are spliced into, or out of, a serialised message whose path is empty. `at` is the path's
offset in that message, and the fields after the path must need no alignment beyond 4 bytes.
"""

import struct

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.robot.messages import yaw_of

PREAMBLE = 4  # bytes that name the encoding; alignment counts from their end
POSE_BYTES = 56
_EMPTY = bytes(4)
_count_at = struct.Struct("<I").unpack_from


def _header_end(data: bytes, at: int) -> int:
    return at + 12 + int(_count_at(data, at + 8)[0])


def _aligned(at: int, size: int) -> int:
    return at + (PREAMBLE - at) % size


def with_poses(empty: bytes, poses: NDArray[np.float64], at: int = PREAMBLE) -> bytes:
    """The message with these poses [n, 3] in its path, each under the path's own header."""
    if not len(poses):
        return empty
    header = empty[at : _header_end(empty, at)]
    count_at = _aligned(at + len(header), 4)
    first = _aligned(count_at + 4 + len(header), 8) - (count_at + 4)
    padded = -(-len(header) // 8) * 8  # every later pose starts on a multiple of 8
    records = np.zeros(len(poses), [("header", f"S{padded}"), ("pose", "<f8", 7)])
    records["header"] = header
    records["pose"][:, :2] = poses[:, :2]
    records["pose"][:, 5], records["pose"][:, 6] = np.sin(poses[:, 2] / 2), np.cos(poses[:, 2] / 2)
    parts = (empty[:count_at], struct.pack("<I", len(poses)), header.ljust(first, b"\0"))
    return b"".join((*parts, records.tobytes()[padded:], empty[count_at + 4 :]))


def without_poses(data: bytes, at: int = PREAMBLE) -> tuple[bytes, NDArray[np.float64]]:
    """The inverse of `with_poses`. The poses' own headers are dropped."""
    count_at = _aligned(_header_end(data, at), 4)
    end, pieces = count_at + 4, []
    for _ in range(_count_at(data, count_at)[0]):
        end = _aligned(_header_end(data, end), 8) + POSE_BYTES
        pieces.append(data[end - POSE_BYTES : end])
    values = np.frombuffer(b"".join(pieces), "<f8").reshape(-1, 7)
    poses = np.column_stack([values[:, :2], yaw_of(*values[:, 3:].T)])
    return data[:count_at] + _EMPTY + data[end:], poses


def without_cells(data: bytes) -> tuple[bytes, memoryview]:
    """An OccupancyGrid with its cells taken out, and a view of them."""
    origin_at = _aligned(_aligned(_header_end(data, PREAMBLE), 4) + 20, 8)  # time, scale and size
    count_at = origin_at + POSE_BYTES
    cells = memoryview(data)[count_at + 4 :][: _count_at(data, count_at)[0]]
    return data[:count_at] + _EMPTY, cells

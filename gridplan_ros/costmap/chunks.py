"""Changes to a map are tracked in chunks: squares of CHUNK cells a side, each with one flag."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel

CHUNK = 32


def chunk_flags(shape: tuple[int, ...], value: bool) -> NDArray[np.bool_]:
    """One flag for each chunk of a map of this shape."""
    return np.full((-(-shape[0] // CHUNK), -(-shape[1] // CHUNK)), value)


@kernel
def flag_changes(
    old: NDArray[np.uint8], new: NDArray[np.uint8], reach: int, dirty: NDArray[np.bool_]
) -> None:
    """Flag every chunk within `reach` cells of a cell that differs."""
    height, width = old.shape
    for y in range(height):
        if not _differ(old[y], new[y]):
            continue
        lowest = max(y - reach, 0) // CHUNK
        highest = min(y + reach, height - 1) // CHUNK
        done = 0  # this row has flagged the chunk columns before this one
        for x in range(width):
            if old[y, x] != new[y, x]:
                last = min(x + reach, width - 1) // CHUNK
                for i in range(max((x - reach) // CHUNK, done), last + 1):
                    for j in range(lowest, highest + 1):
                        dirty[j, i] = True
                done = last + 1


@inlined
def _differ(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> bool:
    difference = np.uint8(0)
    for x in range(len(a)):  # with no early exit, so that it vectorises
        difference = np.uint8(difference | (a[x] ^ b[x]))
    return bool(difference != 0)


@inlined
def next_run(flags: NDArray[np.bool_], begin: int) -> tuple[int, int]:
    """The next unbroken run of flagged chunks in a row of them. It is empty if there is none."""
    while begin < len(flags) and not flags[begin]:
        begin += 1
    end = begin
    while end < len(flags) and flags[end]:
        end += 1
    return begin, end


@kernel
def copy_chunks(
    source: NDArray[np.uint8], target: NDArray[np.uint8], dirty: NDArray[np.bool_]
) -> None:
    """Copy the cells of the flagged chunks."""
    for j in range(len(dirty)):
        begin, end = next_run(dirty[j], 0)
        while begin < end:
            for y in range(j * CHUNK, min((j + 1) * CHUNK, len(source))):
                cells = source[y, begin * CHUNK : end * CHUNK]
                copies = target[y, begin * CHUNK :]
                for x in range(len(cells)):
                    copies[x] = cells[x]
            begin, end = next_run(dirty[j], end)

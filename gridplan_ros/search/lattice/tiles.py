"""Data that is worked out for a square of the map when needed, and kept until that changes."""

import threading
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.chunks import CHUNK
from gridplan_ros.costmap.regions import Index
from gridplan_ros.costmap.search_map import SearchMap

MISSING = -1
FIRST_ROOM = 64  # tiles


class Tiles(NamedTuple):
    """What kernels read. A slot is written once, before any index names it."""

    slot: NDArray[np.int32]  # by the tile's row and column, or MISSING
    data: NDArray[Any]  # by slot


@inlined
def has_tile(tiles: Tiles, column: int, row: int) -> bool:
    """Whether a tile lies on the map, be it missing or not."""
    return bool(0 <= column < tiles.slot.shape[1] and 0 <= row < tiles.slot.shape[0])


class _Store:
    """Slots that the shelves of several versions share."""

    def __init__(self, data: NDArray[Any], used: int) -> None:
        self.data = data
        self.used = used


class Shelf:
    """The tiles of one version of the map. Threads may share it."""

    def __init__(
        self, version: int, slot: NDArray[np.int32], store: _Store, lock: threading.Lock
    ) -> None:
        self.version = version
        self.tiles = Tiles(slot, store.data)
        self._store = store
        self._lock = lock

    def fill(self, wanted: Iterable[Index], make: Callable[[Index, NDArray[Any]], object]) -> Tiles:
        """The tiles, once `make` has written each wanted one that was missing."""
        for column, row in wanted:
            if self.tiles.slot[row, column] != MISSING:
                continue
            with self._lock:
                if self._store.used == len(self._store.data):
                    self._move_to_a_new_store()
                store = self._store
                make((column, row), store.data[store.used])
                store.used += 1
                self.tiles.slot[row, column] = store.used - 1
        return self.tiles

    def without(self, changed: NDArray[np.bool_], version: int) -> "Shelf":
        """The shelf of another version."""
        with self._lock:
            slot = np.where(changed, np.int32(MISSING), self.tiles.slot)
            return Shelf(version, slot, self._store, self._lock)

    def _move_to_a_new_store(self) -> None:
        slot, old = self.tiles
        kept = slot != MISSING
        count = int(kept.sum())
        data = np.empty((max(2 * count, FIRST_ROOM), *old.shape[1:]), old.dtype)
        np.take(old, slot[kept], axis=0, out=data[:count], mode="clip")
        slot = slot.copy()
        slot[kept] = np.arange(count)
        self._store = _Store(data, count)
        self.tiles = Tiles(slot, data)


class TileCache:
    """The shelves of a map that keeps its size. A tile depends on `margin` cells all round it."""

    def __init__(self, shape: tuple[int, ...], side: int, margin: int, blank: NDArray[Any]) -> None:
        self._side = side
        self._margin = margin
        slot = np.full((-(-shape[0] // side), -(-shape[1] // side)), MISSING, np.int32)
        store = _Store(np.empty((0, *blank.shape), blank.dtype), 0)
        self._newest = Shelf(0, slot, store, threading.Lock())

    def shelf(self, search_map: SearchMap) -> Shelf:
        """It starts with the tiles of the newest version before it that still hold."""
        newest = self._newest
        if newest.version == search_map.version:
            return newest
        is_later = newest.version < search_map.version
        changed = np.full(newest.tiles.slot.shape, not is_later)
        _flag_tiles(search_map.changed_in, newest.version, self._side, self._margin, changed)
        shelf = newest.without(changed, search_map.version)
        if is_later:
            self._newest = shelf
        return shelf


@kernel
def _flag_tiles(
    changed_in: NDArray[np.int64], since: int, side: int, margin: int, changed: NDArray[np.bool_]
) -> None:
    for j in range(changed_in.shape[0]):
        for i in range(changed_in.shape[1]):
            if changed_in[j, i] > since:
                for row in _tiles_near(j, side, margin, changed.shape[0]):
                    for column in _tiles_near(i, side, margin, changed.shape[1]):
                        changed[row, column] = True


@inlined
def _tiles_near(chunk: int, side: int, margin: int, count: int) -> range:
    first = max(chunk * CHUNK - margin, 0) // side
    return range(first, min(((chunk + 1) * CHUNK - 1 + margin) // side + 1, count))

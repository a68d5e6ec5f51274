"""Full maps and their partial updates, put back into the order in which they were sent.

They travel on two topics, so a small update can overtake the large map that it belongs to.
"""

from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

from gridplan_ros.errors import MapError
from gridplan_ros.world.world_state import WorldState

LONGEST_TRANSIT = 30.0  # seconds by which an update may overtake its map


class _Update(NamedTuple):
    sent: float
    message: Any


class MapStream:
    """Feeds a WorldState. `sent` is the publisher's wall time, in seconds."""

    def __init__(self, world: WorldState) -> None:
        self._world = world
        self._map_sent = 0.0
        self._updates: deque[_Update] = deque()  # sent after the current map

    def take_map(self, message: Any, sent: float) -> None:
        """A nav_msgs/OccupancyGrid. The updates that overtook it are applied to it."""
        self._world.take_map(message)
        self._map_sent = sent
        self._updates = deque(update for update in self._updates if update.sent > sent)
        for update in self._updates:
            with suppress(MapError):  # it may belong to a larger map that is still on its way
                self._world.take_update(update.message)

    def take_update(self, message: Any, sent: float) -> None:
        """A map_msgs/OccupancyGridUpdate. One that is older than the map is part of it already."""
        if sent < self._map_sent:
            return
        self._updates.append(_Update(sent, message))
        while self._updates[0].sent < sent - LONGEST_TRANSIT:
            self._updates.popleft()
        if self._world.grid is not None:
            self._world.take_update(message)

"""The scratch memory of one query. Each thread that is planning has its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.regions import Regions


class Visits(NamedTuple):
    """The route search's state, by region. It is stamped for each search, and never cleared."""

    g: NDArray[np.float64]
    parent: NDArray[np.int32]
    stamp: NDArray[np.int64]  # the search's own stamp while open, and one more once expanded
    expanded: NDArray[np.int32]  # not by region: those that the last search expanded, in order
    last_stamp: NDArray[np.int64]  # one element


class Workspace(NamedTuple):
    """It is as large as the map, so it is kept between queries."""

    visits: Visits
    slot_of: NDArray[np.int32]  # by block: its place in the corridor; all zero between queries


def workspace_for(regions: Regions) -> Workspace:
    """One with room for this graph to grow a little."""
    count = len(regions.mask) + len(regions.mask) // 8
    visits = Visits(
        g=np.empty(count),
        parent=np.empty(count, np.int32),
        stamp=np.zeros(count, np.int64),
        expanded=np.empty(count, np.int32),
        last_stamp=np.zeros(1, np.int64),
    )
    return Workspace(visits, np.zeros(len(regions.free), np.int32))


class WorkspacePool:
    """Holds as many workspaces as there have been queries at once."""

    def __init__(self) -> None:
        self._idle: list[Workspace] = []

    @contextmanager
    def borrow(self, regions: Regions) -> Iterator[Workspace]:
        """A workspace that fits the graph, for this thread alone."""
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = workspace_for(regions)
        too_small = len(workspace.visits.g) < len(regions.mask)
        if too_small or len(workspace.slot_of) != len(regions.free):
            workspace = workspace_for(regions)
        try:
            yield workspace
        finally:  # each kernel leaves it fit for use, even one that gives up
            self._idle.append(workspace)

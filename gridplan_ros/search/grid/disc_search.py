"""The `PathSearch` for a round robot that turns on the spot."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import octile
from gridplan_ros.costmap.segments import MARGIN, walk
from gridplan_ros.errors import PlanningError
from gridplan_ros.guide.cost_to_go import CostToGo
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import poses_along
from gridplan_ros.paths.progress import length_of
from gridplan_ros.robots.disc import DiscInCells
from gridplan_ros.robots.round_robot import Disc
from gridplan_ros.search.free_ends import FreeEnds, free_ends
from gridplan_ros.search.grid.cell_path import CellSearch
from gridplan_ros.search.grid.rejoin import rejoin
from gridplan_ros.search.grid.rounding import round_corners
from gridplan_ros.search.grid.smoothing import resample, smooth
from gridplan_ros.search.grid.workspace import WorkspacePool
from gridplan_ros.search.path_search import FoundPath, Request

MOST_POSES = 20_000_000


class DiscSearch:
    """Frees the ends, searches between them, straightens the path and rounds its corners."""

    def __init__(self, parameters: Parameters, cost_to_go: CostToGo | None) -> None:
        self._parameters = parameters
        self._cost_to_go = cost_to_go
        self._body = Disc(parameters)
        self._workspaces = WorkspacePool()

    def find(self, request: Request) -> FoundPath:
        """See `PathSearch`."""
        search_map, query, tolerance, previous, stats, watch = request
        disc = self._body.in_cells(search_map)
        ends = free_ends(search_map, disc, query, tolerance, watch)
        corners = self._corners(request, ends, disc)
        if previous is not None and len(previous.poses) and len(corners) > 1:
            kept = rejoin(ends, disc, search_map.cells_of(previous.poses), corners, watch.limit)
            if kept is not None:
                corners = kept
                stats.kept_previous = True
        points = search_map.grid.to_metres(self._spaced(request, ends, corners))
        stats.smooth_ms = watch.lap_ms()

        goal_moved = ends.target != query.goal.point
        points[0] = query.start.position
        if not goal_moved:
            points[-1] = query.goal.position
        return FoundPath(poses_along(points, query.start.yaw, query.goal.yaw), goal_moved)

    def _corners(self, request: Request, ends: FreeEnds, disc: DiscInCells) -> NDArray[np.float64]:
        """A straightened path between the free ends, in cells."""
        search_map, _, source, target = ends
        costmap = search_map.costmap
        resolution = search_map.grid.resolution
        if source == target:
            return np.array([source])
        _, worst = walk(costmap, source, target, MARGIN, 1)
        if worst == 0:  # nothing beats a straight line over free ground
            cells = octile(int(target[0]) - int(source[0]), int(target[1]) - int(source[1]))
            request.stats.unsmoothed_cost = cells * resolution
            return np.array([source, target])

        # The guide's tile is of the map on which the body fits.
        cost_to_go = self._cost_to_go if search_map is request.search_map else None
        with self._workspaces.borrow(search_map.regions) as workspace:
            points, cost = CellSearch(
                search_map,
                (source, target),
                self._parameters,
                cost_to_go,
                workspace,
                request.stats,
                request.watch,
            ).run()
        request.stats.unsmoothed_cost = cost * resolution
        return smooth(costmap, disc, points, request.watch.limit)

    def _spaced(
        self, request: Request, ends: FreeEnds, corners: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        resolution = ends.search_map.grid.resolution
        spacing = self._parameters.spacing / resolution
        if length_of(corners) > MOST_POSES * spacing:
            raise PlanningError(
                f"the path would have over {MOST_POSES:,} poses; raise pose_spacing"
            )
        costmap = ends.search_map.costmap
        points = round_corners(costmap, corners, spacing, resolution, request.watch.limit)
        if ends.way_out is not None:
            points = np.concatenate([ends.way_out, points])
        return resample(points, spacing)

"""What the topic node shows to people: the heat map, the costmap and the markers.

Each is built only when it has changed and someone listens.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.ros.markers import markers, swept_body
from gridplan_ros.ros.outgoing import grid_message, header
from gridplan_ros.ros.qos import latched
from gridplan_ros.world.planner_cache import PlannerCache
from gridplan_ros.world.replanner import Replanner, State, caveat

HOTTEST = 98  # RViz draws 99 and 100 in the colours of obstacles
BLANK = GridMap(np.zeros((1, 1), np.int8), 1.0)  # RViz calls a grid of no cells an error


class _OnDemand:
    """A latched topic. A listener who joins late gets the current message within a tick."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self.publisher = node.create_publisher(kind, name, latched())
        self._shown: object = None

    def show(self, subject: object, build: Callable[[], Any]) -> None:
        """Publish what `build` returns, unless the last message was of an equal subject."""
        if subject != self._shown and self.publisher.get_subscription_count():
            self.publisher.publish(build())
            self._shown = subject


class Displays:
    """Publishes `heat_map`, `costmap` and `markers`."""

    def __init__(self, node: Node, planners: PlannerCache, replanner: Replanner) -> None:
        self._node = node
        self._planners = planners
        self._world = planners.world
        self._replanner = replanner
        self._heat_map = _OnDemand(node, OccupancyGrid, "heat_map")
        self._costmap = _OnDemand(node, OccupancyGrid, "costmap")
        self._markers = _OnDemand(node, MarkerArray, "markers")

    def announce_start(self, message: str) -> None:
        """Say why the node will be silent for a while."""
        shown = markers(self._header(), self._world.grid, None, message, None)
        self._markers.publisher.publish(shown)

    def tick(self) -> None:
        """Bring each topic up to date."""
        replanner = self._replanner
        self._heat_map.show(replanner.plan, self._heat_message)
        outcome = (replanner.goal, replanner.state, replanner.plan, replanner.error)
        self._markers.show((self._world.version, outcome), self._marker_message)
        planner = self._planners.latest
        if planner is not None:
            self._costmap.show(
                planner.search_map.version,
                lambda: grid_message(planner.costmap(), self._header()),
            )

    def _header(self) -> Any:
        return header(self._node, self._world.frame)

    def _heat_message(self) -> OccupancyGrid:
        plan = self._replanner.plan
        heat = None
        if plan is not None:
            with suppress(GridplanError):  # the map may have changed since the plan was made
                ends = plan.poses[[0, -1]].tolist()
                heat = self._planners.current().heat_map(*ends)
        if heat is None:
            return grid_message(BLANK, self._header())
        capped = GridMap(np.minimum(heat.occupancy, HOTTEST), heat.resolution, heat.origin)
        return grid_message(capped, self._header())

    def _caption(self) -> str:
        replanner = self._replanner
        if replanner.error is not None:
            return f"No plan: {replanner.error}"
        if replanner.state is State.ARRIVED:
            return "The goal is reached."
        return "" if replanner.plan is None else caveat(replanner.plan)

    def _marker_message(self) -> MarkerArray:
        goal = self._replanner.goal
        if goal is not None and not math.isfinite(sum(goal)):
            goal = None
        error = self._replanner.error
        shown = markers(self._header(), self._world.grid, goal, self._caption(), error)
        plan = self._replanner.plan
        if plan is not None and plan.is_vehicle:
            shown.markers.append(swept_body(self._header(), plan.poses, self._planners.parameters))
        return shown

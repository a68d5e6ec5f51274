"""The latest map, frames and robot pose, and a planner that keeps up with them."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import MapError, TransformError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import Planner
from gridplan_ros.progress import ahead
from gridplan_ros.robot.messages import (
    Pose,
    apply_update,
    frame_name,
    grid_of,
    moved,
    pose_of,
    seconds,
)
from gridplan_ros.robot.parameters import FrameParameters
from gridplan_ros.robot.transforms import Transforms


class WorldState:
    """What messages have said so far. A bad message raises, and changes nothing.

    `validate` may refuse a map by raising. Times are seconds on the ROS clock.
    """

    def __init__(self, validate: Callable[[GridMap], object] = lambda grid: None) -> None:
        self.frames, self.transforms, self._validate = FrameParameters(), Transforms(), validate
        self.grid: GridMap | None = None
        self.frame = "map"
        self.version = 0  # counts maps and their updates
        self._estimate: tuple[float, Any] | None = None
        self._initial: Any = None

    def take_map(self, message: Any) -> None:
        """A nav_msgs/OccupancyGrid."""
        self.take_grid(grid_of(message), message.header.frame_id)

    def take_grid(self, grid: GridMap, frame_id: str) -> None:
        """A map from anywhere."""
        self._validate(grid)
        self.grid, self.frame = grid, frame_name(frame_id) or "map"
        self.version += 1

    def take_update(self, message: Any) -> None:
        """A map_msgs/OccupancyGridUpdate."""
        apply_update(self.require_grid(), message)
        self.version += 1

    def take_estimate(self, message: Any, now: float) -> None:
        """A localiser's geometry_msgs/PoseWithCovarianceStamped."""
        self._estimate = seconds(message.header.stamp) or now, message

    def take_initial(self, message: Any) -> None:
        """The same type, from RViz's 2D Pose Estimate."""
        self._initial = message

    def require_grid(self) -> GridMap:
        """The map, or a MapError."""
        if self.grid is None:
            raise MapError("no map has arrived yet")
        return self.grid

    def robot_pose(self, now: float) -> Pose:
        """From fresh TF, else the localiser, else the initial pose if neither was ever seen."""
        base, tolerance = frame_name(self.frames.robot_base_frame), self.frames.transform_tolerance
        heard, message = self.transforms.last_heard(base, self.frame), self._initial
        if self._estimate is not None:
            message = self._estimate[1]
        if heard is not None:
            # An estimate that is no newer than a stale transform is just as stale.
            overtaken = self._estimate is not None and self._estimate[0] > heard + tolerance
            if not (overtaken and now - heard > tolerance):
                return self.transforms.pose(base, self.frame, now, tolerance)
        if message is None:
            raise TransformError(
                f"the robot's pose is unknown: no transform joins '{base}' and '{self.frame}', "
                "and no pose has been published"
            )
        return self.place(pose_of(message.pose.pose), message.header.frame_id, now)

    def locate(self, stamped: Any, now: float) -> Pose:
        """A geometry_msgs/PoseStamped in the map's frame. A stamp of zero means now."""
        time = seconds(stamped.header.stamp) or now
        return self.place(pose_of(stamped.pose), stamped.header.frame_id, time)

    def place(self, pose: Pose, frame_id: str, time: float) -> Pose:
        """A pose of another frame in the map's."""
        x, y, yaw = self.place_all(np.array([pose]), frame_id, time)[0].tolist()
        return x, y, yaw

    def place_all(
        self, poses: NDArray[np.float64], frame_id: str, time: float
    ) -> NDArray[np.float64]:
        """Poses [n, 3] of another frame in the map's. An empty frame is the map's."""
        frame = frame_name(frame_id)
        if frame in ("", self.frame):
            return poses
        tolerance = self.frames.transform_tolerance
        return moved(poses, self.transforms.pose(frame, self.frame, time, tolerance))

    def ahead(self, poses: NDArray[np.float64], now: float) -> NDArray[np.float64]:
        """A path from its pose nearest the robot, or all of it if the robot's pose is unknown."""
        try:
            x, y, _ = self.robot_pose(now)
        except TransformError:
            return poses
        return ahead(poses, (x, y))


class PlannerCache:
    """A Planner that is brought up to date with a scene when it is asked for."""

    def __init__(self, scene: WorldState, parameters: Parameters) -> None:
        self.scene, self.parameters = scene, parameters
        self.latest: Planner | None = None
        self._version = 0

    def current(self) -> Planner:
        """The planner on the newest map, with the newest `parameters`."""
        version, grid = self.scene.version, self.scene.require_grid()
        if self.latest is None or self.latest.parameters != self.parameters:
            self.latest = Planner(grid, **asdict(self.parameters))
        elif version != self._version:
            self.latest.update(grid)
        self._version = version
        return self.latest

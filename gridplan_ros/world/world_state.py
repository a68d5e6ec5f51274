"""The latest map, frames and robot pose."""

import math
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.costmap.keepout import TransformedMask, check_mask
from gridplan_ros.errors import MapError, TransformError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.world.messages import apply_update, frame_name, grid_of, pose_of, seconds
from gridplan_ros.world.parameters import FrameParameters
from gridplan_ros.world.transforms import MOST_AHEAD, REWIND, Transforms, flattened, rigid


class PoseSource(Enum):
    """Where the robot's pose comes from, in order of preference."""

    TF = "tf"
    LOCALISER = "amcl_pose"
    INITIAL_POSE = "initialpose"


class Report(NamedTuple):
    """The newest word on the robot's pose."""

    source: PoseSource
    time: float
    message: Any = None  # a geometry_msgs/PoseWithCovarianceStamped, unless the source is TF


class _Mask(NamedTuple):
    grid: GridMap
    frame: str


class WorldState:
    """What messages have said so far. A bad message raises, and changes nothing.

    `validate` may refuse a map by raising. Times are seconds on the ROS clock.
    """

    def __init__(self, validate: Callable[[GridMap], object] = lambda grid: None) -> None:
        self.frames = FrameParameters()
        self.transforms = Transforms()
        self.grid: GridMap | None = None
        self.frame = "map"  # the map's
        self.version = 0  # counts maps and their updates
        self._validate = validate
        self._estimate: Report | None = None
        self._initial: Report | None = None
        self._mask: _Mask | None = None
        self._was_localised = False  # before the clock last jumped back
        self._time = 0.0

    def take_map(self, message: Any) -> None:
        """A nav_msgs/OccupancyGrid."""
        self.take_grid(grid_of(message), message.header.frame_id)

    def take_grid(self, grid: GridMap, frame_id: str) -> None:
        """A map from anywhere."""
        self._validate(grid)
        self.grid = grid
        self.frame = frame_name(frame_id) or "map"
        self.version += 1

    def take_update(self, message: Any) -> None:
        """A map_msgs/OccupancyGridUpdate."""
        apply_update(self.require_grid(), message)
        self.version += 1

    def take_mask(self, message: Any) -> None:
        """A keep-out mask, as a nav_msgs/OccupancyGrid. One that is sent again changes nothing."""
        mask = _Mask(grid_of(message), frame_name(message.header.frame_id))
        old = self._mask
        if old is None or old.frame != mask.frame or not _are_equal(old.grid, mask.grid):
            self._mask = mask

    def take_estimate(self, message: Any, now: float) -> None:
        """A localiser's geometry_msgs/PoseWithCovarianceStamped."""
        self._estimate = Report(PoseSource.LOCALISER, seconds(message.header.stamp) or now, message)

    def take_initial(self, message: Any) -> None:
        """The same type, from RViz's 2D Pose Estimate."""
        self._initial = Report(PoseSource.INITIAL_POSE, seconds(message.header.stamp), message)

    def take_time(self, now: float) -> None:
        """Follow the clock. If it jumps back, as when a bag loops, earlier poses are void."""
        if now < self._time - REWIND:
            report = self.pose_report(self._time)
            self._was_localised |= report is not None and report is not self._initial
            self.transforms.restart_at(now)
            if self._estimate is not None and abs(self._estimate.time - now) > REWIND:
                self._estimate = None
        self._time = now

    def require_grid(self) -> GridMap:
        """The map, or a MapError."""
        if self.grid is None:
            raise MapError("no map has arrived yet")
        return self.grid

    def keepout(self) -> GridMap | None:
        """The keep-out mask in the map's frame, or an error while it cannot be placed.

        A mask of another frame is placed once, with the newest transform.
        """
        if self._mask is None:
            return None
        grid, frame = self._mask
        if not self._is_map_frame(frame):
            check_mask(grid, None)
            try:
                origin = self.place(grid.origin, frame, time=0.0)
            except TransformError as error:
                raise TransformError(f"the keep-out mask cannot be placed: {error}") from None
            self._mask = _Mask(TransformedMask(grid.occupancy, grid.resolution, origin), self.frame)
        return self._mask.grid

    def pose_report(self, now: float) -> Report | None:
        """TF, else the localiser, else the initial pose if neither was ever seen."""
        heard = self.transforms.last_heard(self._base_frame, self.frame)
        estimate = self._estimate
        if heard is None:
            return estimate or (None if self._was_localised else self._initial)
        # An estimate replaces stale TF only if it was made since, and not in an earlier run.
        stale_from = heard + self.frames.transform_tolerance
        if estimate and stale_from < now and stale_from < estimate.time <= now + MOST_AHEAD:
            return estimate
        return Report(PoseSource.TF, min(heard, now))

    def robot_pose(self, now: float) -> Pose:
        """Where the robot is in the map's frame, or a TransformError."""
        report = self.pose_report(now)
        if report is None:
            raise TransformError(
                f"the robot's pose is unknown: no transform joins '{self._base_frame}' and "
                f"'{self.frame}', and no pose has been published"
            )
        if report.source is PoseSource.TF:
            return flattened(self._into_map(self._base_frame, now))
        return self._in_map(report.message.pose.pose, report.message.header.frame_id, now)

    def locate(self, stamped: Any, now: float) -> Pose:
        """A geometry_msgs/PoseStamped in the map's frame. A stamp of zero means now."""
        frame = frame_name(stamped.header.frame_id)
        time = seconds(stamped.header.stamp) or now
        if self._outlives_its_stamp(frame, time):
            time = now
        return self._in_map(stamped.pose, frame, time)

    def place(self, pose: Pose, frame_id: str, time: float) -> Pose:
        """A pose on the ground plane of another frame, in the map's."""
        x, y, yaw = self.place_all(np.array([pose]), frame_id, time)[0].tolist()
        return x, y, yaw

    def place_all(
        self, poses: NDArray[np.float64], frame_id: str, time: float
    ) -> NDArray[np.float64]:
        """The same for poses [n, 3]."""
        if self._is_map_frame(frame_id):
            return poses
        matrix = self._into_map(frame_id, time)
        x_axis = matrix[:2, 0]
        y_axis = matrix[:2, 1]
        with np.errstate(all="ignore"):  # a pose that is not finite is refused by its user
            points = matrix[:2, 3] + poses[:, :1] * x_axis + poses[:, 1:2] * y_axis
            headings = np.cos(poses[:, 2:]) * x_axis + np.sin(poses[:, 2:]) * y_axis
            return np.column_stack([points, np.arctan2(headings[:, 1], headings[:, 0])])

    @property
    def _base_frame(self) -> str:
        return frame_name(self.frames.robot_base_frame)

    def _is_map_frame(self, frame_id: str) -> bool:
        return frame_name(frame_id) in ("", self.frame)

    def _into_map(self, frame_id: str, time: float) -> NDArray[np.float64]:
        tolerance = self.frames.transform_tolerance
        return self.transforms.matrix(frame_name(frame_id), self.frame, time, tolerance)

    def _in_map(self, pose: Any, frame_id: str, time: float) -> Pose:
        """A geometry_msgs/Pose. It is flattened last, since its frame may be tilted."""
        if self._is_map_frame(frame_id):
            return pose_of(pose)
        point = pose.position
        turn = pose.orientation
        matrix = rigid((point.x, point.y, point.z), (turn.x, turn.y, turn.z, turn.w))
        with np.errstate(all="ignore"):
            return flattened(self._into_map(frame_id, time) @ matrix)

    def _outlives_its_stamp(self, frame: str, time: float) -> bool:
        """Whether a stamp is older than TF's history, in a frame that stands still, such as odom.

        Such a frame is one moving link from the map, and the robot is not fixed to that link.
        """
        links = self.transforms.moving_links(frame, self.frame)
        if len(links) != 1:
            return False
        ((link, oldest),) = links.items()
        return time < oldest and self.transforms.last_heard(link, self._base_frame) != math.inf


def _are_equal(a: GridMap, b: GridMap) -> bool:
    same_place = (a.resolution, a.origin) == (b.resolution, b.origin)
    return same_place and np.array_equal(a.occupancy, b.occupancy)

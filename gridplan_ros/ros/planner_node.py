"""The topic node: a map, a pose and `goal_pose` in, `plan` out."""

from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from gridplan_ros.costmap.rules import cost_rules
from gridplan_ros.errors import GridplanError
from gridplan_ros.parameters import Parameters
from gridplan_ros.plan import NO_POSES, Plan
from gridplan_ros.planner import validate
from gridplan_ros.robot.messages import Pose
from gridplan_ros.robot.parameters import FrameParameters
from gridplan_ros.robot.world_state import PlannerCache, WorldState
from gridplan_ros.ros.outgoing import grid_message, header, path_bytes
from gridplan_ros.ros.polled_subscriptions import PolledSubscriptions, now
from gridplan_ros.ros.process import run
from gridplan_ros.ros.qos import either_way, latched
from gridplan_ros.ros.settings import Settings, on_change
from gridplan_ros.warm_up import warm_up


class PlannerNode(Node):
    """Keeps a safe path to the latest goal on `plan`, or an empty one while there is none."""

    def __init__(self) -> None:
        super().__init__("planner_node")
        self._settings = Settings(self, Parameters())
        self._frames = Settings(self, FrameParameters())
        scene = WorldState(lambda grid: cost_rules(self._follower.parameters, grid))
        self._scene, self._follower = scene, PlannerCache(scene, Parameters(guide="none"))
        self._configure({})
        on_change(self, self._configure)
        warm_up(self.get_logger().info)

        self._request: PoseStamped | None = None
        self._goal: tuple[str, Pose] | None = None  # the request, once it is in a map's frame
        self._plan: Plan | None = None
        self._failure = ""
        self._judged = (0, self._follower.parameters)  # what the plan or failure was last held to

        self._paths = self.create_publisher(Path, "plan", latched())
        self._heat = self.create_publisher(OccupancyGrid, "heat_map", latched())
        inbox = self._inbox = PolledSubscriptions(self, self._reconsider)
        inbox.subscribe(OccupancyGrid, "map", scene.take_map, either_way(3))
        inbox.feed(scene, self.resolve_topic_name("map") + "_updates", scene.take_update)
        inbox.subscribe(PoseWithCovarianceStamped, "amcl_pose", self._take_estimate, either_way(1))
        lossy = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        clicks = [QoSProfile(depth=1), lossy]
        inbox.subscribe(PoseWithCovarianceStamped, "initialpose", scene.take_initial, clicks)
        self.create_subscription(PoseStamped, "goal_pose", self._take_goal, 10)
        self.get_logger().info("Ready for a map and a goal.")

    def _configure(self, changes: dict[str, Any]) -> None:
        parameters, frames = self._settings.read(changes), self._frames.read(changes)
        validate(parameters, self._scene.grid)
        self._follower.parameters, self._scene.frames = parameters, frames

    def _take_estimate(self, message: PoseWithCovarianceStamped) -> None:
        self._scene.take_estimate(message, now(self))

    def _take_goal(self, request: PoseStamped) -> None:
        self._inbox.read()
        self._request, self._goal, self._failure = request, None, ""
        self._replan(request)

    def _reconsider(self) -> None:
        """After a new map or new parameters: replan a blocked path, and retry a failed goal."""
        state = (self._scene.version, self._follower.parameters)
        if state == self._judged or self._scene.grid is None:
            return
        self._judged = state
        try:
            planner = self._follower.current()
            same_frame = self._goal is not None and self._goal[0] == self._scene.frame
            if self._plan is not None and same_frame:
                if planner.is_safe(self._scene.ahead(self._plan.poses, now(self))):
                    return
        except GridplanError as error:
            self.get_logger().error(str(error))
        if self._request is not None:
            self._replan(self._request)

    def _replan(self, request: PoseStamped) -> None:
        scene, time = self._scene, now(self)
        self._judged = (scene.version, self._follower.parameters)
        try:
            planner = self._follower.current()
            # A goal in a moving frame means the place where it was when it was sent.
            frame, goal = self._goal = self._goal or (scene.frame, scene.locate(request, time))
            start, goal = scene.robot_pose(time), scene.place(goal, frame, time)
            plan = self._plan = planner.plan(start, goal)
        except GridplanError as error:
            self._plan, failure = None, f"{type(error).__name__}: {error}"
            if failure != self._failure:
                self._paths.publish(path_bytes(NO_POSES, header(self, scene.frame)))
                self.get_logger().error(f"No plan. {failure}")
            self._failure = failure
            return
        self._failure = ""
        self._paths.publish(path_bytes(plan.poses, header(self, scene.frame)))
        moved = " The goal was blocked, so the path ends near it." if plan.goal_moved else ""
        self.get_logger().info(
            f"Planned {plan.length:.2f} m in {plan.stats.total_ms:.1f} ms.{moved}"
        )
        if self._heat.get_subscription_count() and (heat := planner.heat_map(start, goal)):
            self._heat.publish(grid_message(heat, header(self, scene.frame)))


def main() -> None:
    """The `planner_node` executable."""
    run(PlannerNode)


if __name__ == "__main__":
    main()

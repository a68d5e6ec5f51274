"""The topic node: a map, a pose and `goal_pose` in, `plan` out."""

from contextlib import suppress
from time import sleep
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from nav_msgs.srv import GetPlan
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_srvs.srv import Trigger

from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.costmap.rules import cost_rules
from gridplan_ros.errors import GridplanError, NoPath
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters, TripParameters
from gridplan_ros.paths.plan import NO_POSES, Plan
from gridplan_ros.planner import validate
from gridplan_ros.ros import inputs, settings
from gridplan_ros.ros.clock import every, now
from gridplan_ros.ros.diagnostics import Diagnostics
from gridplan_ros.ros.displays import Displays
from gridplan_ros.ros.outgoing import header, path_bytes
from gridplan_ros.ros.polled_subscriptions import PolledSubscriptions
from gridplan_ros.ros.process import run
from gridplan_ros.ros.qos import latched
from gridplan_ros.world.parameters import FrameParameters
from gridplan_ros.world.planner_cache import PlannerCache
from gridplan_ros.world.replanner import Replanner, State, caveat
from gridplan_ros.world.world_state import PoseSource, WorldState

TICK = 0.1  # seconds between looks at the map and the robot. A goal is answered at once.
DISCOVERY = 3.0  # seconds to wait for a map before compiling, so as to say so above it in RViz
GOAL_QUEUE = 10


class PlannerNode(Node):
    """Keeps a safe path to the latest goal on `plan`, or an empty one while there is none."""

    def __init__(self) -> None:
        super().__init__("planner_node", automatically_declare_parameters_from_overrides=True)
        self._world = WorldState(self._validate_map)
        self._planners = PlannerCache(self._world, Parameters())
        self._replanner = Replanner(self._planners)

        unknown = settings.declare(self, [Parameters, FrameParameters, TripParameters])
        self._configure({})
        settings.on_change(self, self._configure)
        for complaint in unknown:
            self.get_logger().warning(complaint)

        self._paths = self.create_publisher(Path, "plan", latched())
        self._displays = Displays(self, self._planners, self._replanner)
        self._diagnostics = Diagnostics(self, self._world, self._replanner, unknown)

        # Subscribed before the kernels compile, so that DDS keeps what is sent meanwhile.
        self._topics = PolledSubscriptions(self, self._complain)
        inputs.listen_to_map(self, self._topics, self._world)
        inputs.listen_to_mask(self, self._topics, self._world)
        inputs.listen_to_tf(self, self._topics, self._world)
        inputs.listen_to_poses(self, self._topics, self._world, self._on_initial_pose)
        goals = self.create_subscription(PoseStamped, "goal_pose", self._on_goal, GOAL_QUEUE)
        self._topics.include(goals, lambda goal, _: self._replanner.request(goal))
        self.create_service(GetPlan, "get_plan", self._on_get_plan)
        self.create_service(Trigger, "cancel_goal", self._on_cancel)

        warm_up(self._announce_start, vehicles=self._planners.parameters.is_vehicle)
        self._has_vehicle_kernels = self._planners.parameters.is_vehicle
        every(self, TICK, self._tick)
        self.get_logger().info("Ready for a map and a goal.")

    def _configure(self, changes: dict[str, Any]) -> None:
        parameters = settings.read(self, Parameters, changes)
        frames = settings.read(self, FrameParameters, changes)
        trip = settings.read(self, TripParameters, changes)
        validate(parameters, self._world.grid)
        self._planners.parameters = parameters
        self._world.frames = frames
        self._replanner.trip.arrival_radius = trip.arrival_radius
        self._replanner.trip.arrival_angle = trip.arrival_angle

    def _validate_map(self, grid: GridMap) -> None:
        cost_rules(self._planners.parameters, grid)

    def _announce_start(self, message: str) -> None:
        self.get_logger().info(message)
        for _ in range(round(DISCOVERY / TICK)):
            sleep(TICK)
            self._read()
            if self._world.grid is not None:
                break
        self._displays.announce_start(message)
        self._diagnostics.announce_start(message)

    def _complain(self, message: str) -> None:
        self.get_logger().error(message)
        self._diagnostics.last_error = message

    def _on_goal(self, goal: PoseStamped) -> None:
        self._replanner.request(goal)
        self._tick()

    def _on_initial_pose(self) -> None:
        report = self._world.pose_report(now(self))
        if report is not None and report.source is PoseSource.INITIAL_POSE:
            self._replanner.trip.replan()

    def _on_cancel(self, _: Any, response: Any) -> Any:
        self._read()
        response.success = self._replanner.has_goal
        response.message = "The goal is cancelled." if response.success else "There is no goal."
        self.get_logger().info(response.message)
        self._replanner.cancel()
        self._step(now(self))
        return response

    def _on_get_plan(self, request: Any, response: Any) -> Any:
        """One query, which leaves the goal alone. A start with no frame means the robot's pose."""
        time = self._read()
        try:
            planner = self._planners.current()
            if request.start.header.frame_id:
                start = self._world.locate(request.start, time)
            else:
                start = self._world.robot_pose(time)
            goal = self._world.locate(request.goal, time)
            plan = planner.plan(start, goal, tolerance=request.tolerance)
            if plan.partial:
                raise NoPath("there is only a partial path, which the response cannot mark as such")
            poses = plan.poses
        except GridplanError as error:
            self._complain(f"No answer to get_plan. {_named(error)}")
            poses = NO_POSES
        path = path_bytes(poses, header(self, self._world.frame))
        response.plan = deserialize_message(path, Path)
        return response

    def _tick(self) -> None:
        if self._planners.parameters.is_vehicle and not self._has_vehicle_kernels:
            warm_up(self._announce_start, vehicles=True)  # or the first plan would time out
            self._has_vehicle_kernels = True
        self._step(self._read())

    def _read(self) -> float:
        """Take in all that has arrived, and return the time."""
        self._topics.read()
        time = now(self)
        self._world.take_time(time)
        return time

    def _step(self, time: float) -> None:
        replanner = self._replanner
        state_before = replanner.state
        error_before = replanner.error
        poses = replanner.step(time)
        if poses is not None:
            self._paths.publish(path_bytes(poses, header(self, self._world.frame)))

        if replanner.error is not None:
            if poses is not None or type(replanner.error) is not type(error_before):
                self._complain(f"No plan. {_named(replanner.error)}")
        elif poses is not None and replanner.plan is not None:
            self._log_plan(replanner.plan)
        if replanner.state is State.ARRIVED and state_before is not State.ARRIVED:
            self.get_logger().info("The goal is reached.")

        if not replanner.has_goal and self._world.grid is not None:
            with suppress(GridplanError):  # the next goal reports it
                self._planners.current()  # so that the next goal need not wait for the map
        self._displays.tick()
        self._diagnostics.tick()

    def _log_plan(self, plan: Plan) -> None:
        took = self._diagnostics.planning_ms = plan.stats.total_ms
        summary = f"Planned {plan.length:.2f} m in {took:.1f} ms. {caveat(plan)}"
        self.get_logger().info(summary.rstrip())


def _named(error: GridplanError) -> str:
    return f"{type(error).__name__}: {error}"


def main() -> None:
    """The `planner_node` executable."""
    run(PlannerNode)


if __name__ == "__main__":
    main()

"""The lifecycle node that takes the place of Nav2's `planner_server`."""

from typing import Any

import rclpy.logging
from bond.msg import Status
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from gridplan_ros.errors import GridplanError, ParameterError
from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import validate
from gridplan_ros.robot.parameters import FrameParameters
from gridplan_ros.ros.nav2 import blocks
from gridplan_ros.ros.nav2.bond import Bond
from gridplan_ros.ros.nav2.costmap_lifecycle import ACTIVE, INACTIVE, UNCONFIGURED, CostmapLifecycle
from gridplan_ros.ros.nav2.service import Configuration, PlanningService
from gridplan_ros.ros.process import run
from gridplan_ros.ros.settings import Settings, on_change
from gridplan_ros.warm_up import warm_up

NAME = "planner_server"


class PlannerServer(LifecycleNode):
    """Lifecycle, bond and parameters. The planning is `PlanningService`'s."""

    def __init__(self) -> None:
        # Before the node exists: the lifecycle manager waits for that with no time limit.
        warm_up(rclpy.logging.get_logger(NAME).info)
        super().__init__(NAME)
        self._service: PlanningService | None = None
        self._bond: Bond | None = None
        self._blocks: dict[str, tuple[Settings[Parameters], Settings[blocks.Approach]]] = {}
        self._declare("planner_plugins", [blocks.DEFAULT_ID], "The planner ids.")
        self._server = Settings(self, blocks.ServerParameters())
        self._frames = Settings(self, FrameParameters())
        shared = blocks.defaults_for(blocks.DEFAULT_ID, blocks.DEFAULT_PLUGIN)
        self._shared = Settings(self, shared, only=blocks.SHARED)
        self._configuration({})
        on_change(self, self._change)
        self._heartbeats = self.create_publisher(Status, "bond", 5)
        self._costmap = CostmapLifecycle(self)
        self._change_state = self._service_change_state.callback
        self._service_change_state.callback = self._change_state_or_refuse

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        try:
            self._read_blocks()
            self._service = PlanningService(self, self._configuration({}))
        except GridplanError as error:
            self._blocks = {}
            self.get_logger().fatal(f"Cannot configure: {error}")
            return TransitionCallbackReturn.FAILURE
        return self._enter(INACTIVE)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        return self._enter(ACTIVE)

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        return self._enter(INACTIVE)

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        return self._enter(UNCONFIGURED)

    on_error = on_cleanup

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        # The actions stay until the node goes, so that the goals aborted here get their answers.
        self._stop(INACTIVE)
        self._costmap.want(UNCONFIGURED)
        return TransitionCallbackReturn.SUCCESS

    def destroy_node(self) -> None:
        self._stop(UNCONFIGURED)
        super().destroy_node()

    def _enter(self, state: int) -> TransitionCallbackReturn:
        self._stop(state)
        period = self._server.read({}).bond_heartbeat_period
        if state == ACTIVE and period > 0:
            self._bond = Bond(self, self._heartbeats, period)
        self._costmap.want(state)
        return TransitionCallbackReturn.SUCCESS

    def _stop(self, state: int) -> None:
        """End whatever does not belong in this state."""
        if self._service is not None:
            self._service.set_active(state == ACTIVE)
            if state == UNCONFIGURED:
                self._service.close()
                self._service, self._blocks = None, {}
        if self._bond is not None:
            self._bond.close()
            self._bond = None

    def _change_state_or_refuse(self, request: Any, response: Any) -> Any:
        # Before Kilted, rclpy lets a request that is invalid in this state end the process.
        try:
            return self._change_state(request, response)
        except RuntimeError:
            self.get_logger().warning(f"Refused the invalid transition {request.transition.id}")
            response.success = False
            return response

    def _declare(self, name: str, default: Any, doc: str) -> Any:
        if not self.has_parameter(name):
            descriptor = ParameterDescriptor(
                description=f"{doc} Read at configure.", dynamic_typing=True
            )
            self.declare_parameter(name, default, descriptor)
        return self.get_parameter(name).value

    def _read_blocks(self) -> None:
        names, found = self.get_parameter("planner_plugins").value, {}
        if not (isinstance(names, list) and names and all(isinstance(n, str) and n for n in names)):
            raise ParameterError(f"planner_plugins must be a list of names, not {names!r}")
        for name in names:
            default = blocks.DEFAULT_PLUGIN if name == blocks.DEFAULT_ID else ""
            plugin = self._declare(f"{name}.plugin", default, "The Nav2 planner to stand in for.")
            defaults = blocks.defaults_for(name, str(plugin))
            found[name] = (
                Settings(self, defaults, f"{name}.", blocks.PER_PLANNER),
                Settings(self, blocks.Approach(), f"{name}."),
            )
        self._blocks = found

    def _configuration(self, changes: dict[str, Any]) -> Configuration:
        shared = self._shared.read(changes)
        validate(shared, None)
        planners = {
            name: (block.read(changes, shared), approach.read(changes))
            for name, (block, approach) in self._blocks.items()
        }
        return Configuration(self._server.read(changes), self._frames.read(changes), planners)

    def _change(self, changes: dict[str, Any]) -> None:
        configuration = self._configuration(changes)
        if self._service is not None:
            self._service.configure(configuration)


def main() -> None:
    """The `planner_server` executable."""
    run(PlannerServer)


if __name__ == "__main__":
    main()

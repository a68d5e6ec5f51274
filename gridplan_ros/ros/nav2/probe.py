"""A probe that plays Nav2's lifecycle manager and bt_navigator."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from rclpy.action import ActionClient

from gridplan_ros.errors import GridplanError
from gridplan_ros.ros.nav2.service import ACTIONS
from gridplan_ros.ros.probe import DISCOVERY, Probe


class Nav2Probe(Probe):
    """Takes the server through its lifecycle, and sends it goals."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.actions = {
            kind: ActionClient(self.node, self.client_type(kind), name) for kind, name in ACTIONS
        }

    def client_type(self, action: Any) -> Any:
        """The type that an action's client is made with."""
        return action

    def change(self, name: str) -> bool:
        """Ask for a transition, such as "configure"."""
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
        return bool(
            self.call(ChangeState, "planner_server/change_state", transition=transition).success
        )

    def configure(self) -> None:
        """Configure the server, and wait for its actions."""
        if not self.change("configure"):
            raise GridplanError(f"the server did not configure: {self.log}")
        self.idle(2 * DISCOVERY)
        self.until(lambda: all(client.server_is_ready() for client in self.actions.values()))

    def bring_up(self, parameters: dict[str, Any]) -> None:
        """Start, configure and activate the server."""
        self.start("planner_server", parameters)
        self.configure()
        self.change("activate")

    def ask(
        self,
        goal: Any,
        start: Sequence[float] | None,
        frame: str = "map",
        planner_id: str = "GridBased",
    ) -> Any:
        """A future of the goal's handle. A list of goals is a route through them."""
        kind = ComputePathThroughPoses if isinstance(goal, list) else ComputePathToPose
        request = kind.Goal(
            planner_id=planner_id, use_start=start is not None, start=self.stamped(start or (0, 0))
        )
        if isinstance(goal, list):
            getattr(request.goals, "goals", request.goals).extend(
                self.stamped(g, frame) for g in goal
            )
        else:
            request.goal = self.stamped(goal, frame)
        return self.actions[kind].send_goal_async(request)

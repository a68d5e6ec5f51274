"""Taking the stand-alone costmap node through our own lifecycle, as the stock server does."""

from typing import Any

from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.node import Node

from gridplan_ros.ros.nav2.costmap import NAMESPACE
from gridplan_ros.ros.polled_subscriptions import wall_timer

UNCONFIGURED = State.PRIMARY_STATE_UNCONFIGURED
INACTIVE = State.PRIMARY_STATE_INACTIVE
ACTIVE = State.PRIMARY_STATE_ACTIVE
_UP = {UNCONFIGURED: Transition.TRANSITION_CONFIGURE, INACTIVE: Transition.TRANSITION_ACTIVATE}
_DOWN = {ACTIVE: Transition.TRANSITION_DEACTIVATE, INACTIVE: Transition.TRANSITION_CLEANUP}
PERIOD = 1.0  # seconds between looks, which also bring up a costmap that has respawned
MOST_LOOKS = 90  # for one answer; activation waits up to a minute for the robot's transform


class CostmapLifecycle:
    """Moves the costmap towards a state, one step at a time and without ever blocking."""

    def __init__(self, node: Node) -> None:
        self._wanted, self._looks = UNCONFIGURED, 0
        self._call: Any = None
        self._get = node.create_client(GetState, f"{NAMESPACE}/{NAMESPACE}/get_state")
        self._change = node.create_client(ChangeState, f"{NAMESPACE}/{NAMESPACE}/change_state")
        wall_timer(node, PERIOD, self._look)

    def want(self, state: int) -> None:
        """Aim for UNCONFIGURED, INACTIVE or ACTIVE."""
        self._wanted = state
        self._look()

    def _look(self) -> None:
        present = self._get.service_is_ready() and self._change.service_is_ready()
        self._looks += 1
        if self._call is not None and (not present or self._looks > MOST_LOOKS):
            self._get.remove_pending_request(self._call)
            self._change.remove_pending_request(self._call)
            self._call = None
        if present and self._call is None:
            self._call, self._looks = self._get.call_async(GetState.Request()), 0
            self._call.add_done_callback(self._step)

    def _step(self, answer: Any) -> None:
        state, self._call = answer.result().current_state.id, None
        transition = (_UP if state < self._wanted else _DOWN).get(state)
        if state != self._wanted and transition is not None:
            request = ChangeState.Request(transition=Transition(id=transition))
            self._call = self._change.call_async(request)
            self._call.add_done_callback(self._stepped)

    def _stepped(self, answer: Any) -> None:
        self._call = None
        if answer.result().success:
            self._look()

"""Nav2's real servers in processes of their own, for the benchmark and the system test."""

import contextlib
import os
import select
import signal
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import yaml
from ament_index_python.packages import get_package_prefix, get_package_share_directory
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from rclpy.action import ActionClient

from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.ros.outgoing import grid_message
from gridplan_ros.ros.qos import latched

from ..probe import DISCOVERY, Probe, probing

STOP_LIMIT = 20.0  # seconds
Parameters = dict[str, Any]  # a whole Nav2 parameters file


class Answer(NamedTuple):
    """The result of one ComputePathToPose request."""

    round_trip_ms: float
    poses: NDArray[np.float64]  # none if it failed


def stock_parameters() -> Parameters:
    """The installed Nav2's own, without the costmap filters that need servers of their own."""
    file = Path(get_package_share_directory("nav2_bringup")) / "params" / "nav2_params.yaml"
    parameters: Parameters = yaml.safe_load(file.read_bytes())
    for costmap in ("global_costmap", "local_costmap"):
        section(parameters, costmap).pop("filters", None)
    return parameters


def section(parameters: Parameters, node: str) -> dict[str, Any]:
    """One node's parameters. A costmap's stand under its name twice."""
    return parameters[node].get(node, parameters[node])["ros__parameters"]  # type: ignore[no-any-return]


def _executable(package: str, name: str) -> str:
    return str(Path(get_package_prefix(package)) / "lib" / package / name)


class Stack(Probe):
    """A probe that starts Nav2. Names that it is given are absolute, as Nav2's are."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.started: list[subprocess.Popen[bytes]] = []
        self._actions: dict[str, Any] = {}
        self._timed_client: subprocess.Popen[bytes] | None = None

    def saved(self, parameters: Parameters) -> Path:
        """The parameters as a file."""
        file = self.folder / f"parameters_{len(self.started)}.yaml"
        file.write_text(yaml.safe_dump(parameters, sort_keys=False))
        return file

    def spawn(self, command: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
        """Start a process group. The first one is watched: every wait fails if it ends."""
        with (self.folder / "log").open("a") as log:
            streams = {"stdout": log, "stderr": log, "stdin": subprocess.DEVNULL, **streams}
            self.started.append(subprocess.Popen(command, start_new_session=True, **streams))
        self.process = self.process or self.started[-1]
        return self.started[-1]

    def serve_map(self, grid: GridMap, topic: str = "/map") -> None:
        """Publish a map, for servers that start later too."""
        publisher = self.node.create_publisher(OccupancyGrid, topic, latched())
        publisher.publish(grid_message(grid, self.header()))

    def start_server(self, package: str, name: str, parameters: Parameters) -> psutil.Process:
        """Start one of Nav2's servers and activate it."""
        file = self.saved(parameters)
        process = self.spawn([_executable(package, name), "--ros-args", "--params-file", str(file)])
        for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
            self.change_state(name, step)
        return psutil.Process(process.pid)

    def change_state(self, server: str, step: int) -> None:
        """Take a server through one lifecycle transition."""
        response = self.call(ChangeState, f"/{server}/change_state", transition=Transition(id=step))
        if not response.success:
            raise GridplanError(f"{server} refused a transition. Its log ends: {self.log[-2000:]}")

    def send_goal(self, kind: Any, action: str, **fields: Any) -> Any:
        """The handle of a goal that has been accepted or rejected."""
        if action not in self._actions:
            self._actions[action] = ActionClient(self.node, kind, action)
            self.until(self._actions[action].server_is_ready)
            self.idle(DISCOVERY)
        return self.result(self._actions[action].send_goal_async(kind.Goal(**fields)))

    def act(self, kind: Any, action: str, **fields: Any) -> Any:
        """An action's final status and result."""
        return self.result(self.send_goal(kind, action, **fields).get_result_async())

    def timed_plan(self, planner: str, start: Sequence[float], goal: Sequence[float]) -> Answer:
        """Ask through the C++ client, which does the timing."""
        if self._timed_client is None:
            command = [_executable("gridplan_ros", "timed_client")]
            self._timed_client = self.spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        requests, replies = self._timed_client.stdin, self._timed_client.stdout
        assert requests and replies
        requests.write(" ".join(map(str, [planner, *start, *goal, "\n"])).encode())
        requests.flush()
        self.until(lambda: select.select([replies], [], [], 0)[0])
        numbers = np.array(replies.readline().split(), float)
        if not len(numbers):
            raise GridplanError(f"the planner server did not answer: {self.log[-2000:]}")
        return Answer(float(numbers[0]), numbers[1:].reshape(-1, 3))

    def stop(self) -> None:
        """End every process that was started, and all of their children."""
        for process in self.started:
            if process.stdin:
                process.stdin.close()
            process.send_signal(signal.SIGINT)
        for process in self.started:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(STOP_LIMIT)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        for client in self._actions.values():
            client.destroy()


@contextlib.contextmanager
def running_stack() -> Iterator[Stack]:
    """A stack in a ROS domain of its own, which leaves no process behind."""
    with probing(Stack) as stack:
        try:
            yield stack
        finally:
            stack.stop()

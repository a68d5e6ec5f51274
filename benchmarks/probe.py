"""One of our nodes in a process of its own, and a node that talks to it over DDS.

The demo, the benchmark and the tests drive the real nodes through this.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import rclpy
import yaml
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import SingleThreadedExecutor
from rclpy.time import Time

from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.ros.outgoing import grid_message, header, pose_message
from gridplan_ros.ros.qos import latched

PATIENCE = 300.0  # seconds, enough for a slow computer to compile the kernels
DISCOVERY = 0.15  # seconds for the other side to see what this side has seen
SPARE_DOMAINS = range(60, 100)

Kind = TypeVar("Kind", bound="Probe")


class Probe:
    """Both nodes live in a namespace of their own, with their own TF and clock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.namespace = f"/probe_{uuid.uuid4().hex[:8]}"
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.process: subprocess.Popen[bytes] | None = None
        self._publishers: dict[str, Any] = {}
        self._clients: dict[str, Any] = {}

    def start(self, executable: str, parameters: dict[str, Any] | None = None) -> None:
        """Start the node, with its output going to `log`."""
        self.name = executable
        file = self.folder / "parameters.yaml"
        file.write_text(
            yaml.dump({"/**": {"ros__parameters": {"use_sim_time": False, **(parameters or {})}}})
        )
        remaps = [f"__ns:={self.namespace}", "/tf:=tf", "/tf_static:=tf_static", "/clock:=clock"]
        command = [sys.executable, "-m", f"gridplan_ros.ros.{executable}", "--ros-args"]
        command += ["--params-file", str(file), *(word for r in remaps for word in ("-r", r))]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    @property
    def log(self) -> str:
        """What the node has printed."""
        return (self.folder / "log").read_text() if self.process else ""

    def until(self, condition: Callable[[], Any]) -> Any:
        """Spin until the condition gives something true, and return that."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            if time.monotonic() > deadline or (self.process and self.process.poll() is not None):
                raise GridplanError(f"the node did not answer. Its log ends: {self.log[-2000:]}")
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def idle(self, seconds: float) -> None:
        """Spin for a while."""
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def result(self, future: Any) -> Any:
        """Spin until a future is done."""
        self.until(future.done)
        return future.result()

    def publisher(self, kind: Any, topic: str, qos: Any = None) -> Any:
        """A publisher, latched by default, that the node is listening to if it has started."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos or latched())
            if self.process:
                self.until(self._publishers[topic].get_subscription_count)
                self.idle(DISCOVERY)
        return self._publishers[topic]

    def send(self, topic: str, message: Any, qos: Any = None) -> None:
        """Publish a message."""
        self.publisher(type(message), topic, qos).publish(message)

    def listen(self, kind: Any, topic: str, qos: Any = 50, **options: Any) -> list[Any]:
        """A list that grows by each message heard."""
        heard: list[Any] = []
        self.node.create_subscription(kind, topic, heard.append, qos, **options)
        return heard

    def call(self, kind: Any, name: str, **fields: Any) -> Any:
        """A service's response."""
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
            self.until(self._clients[name].service_is_ready)
            self.idle(DISCOVERY)
        return self.result(self._clients[name].call_async(kind.Request(**fields)))

    def header(self, frame: str = "map", at: float | None = None) -> Any:
        """Stamped now, or at a time in seconds."""
        head = header(self.node, frame)
        if at is not None:
            head.stamp = Time(seconds=at).to_msg()
        return head

    def stamped(self, pose: Sequence[float], frame: str = "map", at: float = 0) -> Any:
        """A PoseStamped."""
        return PoseStamped(header=self.header(frame, at), pose=pose_message(*pose))

    def send_map(
        self, grid: GridMap, topic: str = "map", qos: Any = None, at: float | None = None
    ) -> None:
        """Publish a map."""
        self.publisher(OccupancyGrid, topic, qos).publish(grid_message(grid, self.header(at=at)))

    def send_pose(self, topic: str, pose: Sequence[float]) -> None:
        """Publish where the robot is."""
        message = PoseWithCovarianceStamped(header=self.header())
        message.pose.pose = pose_message(*pose)
        self.send(topic, message)


@contextlib.contextmanager
def probing(kind: type[Kind]) -> Iterator[Kind]:
    """A probe whose traffic stays on this computer, in a domain that no robot is likely to use.

    ROS_DOMAIN_ID is often a robot's, so it is ignored. GRIDPLAN_DOMAIN_ID chooses the domain.
    """
    spare_domain = SPARE_DOMAINS[os.getpid() % len(SPARE_DOMAINS)]
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = os.environ.get("GRIDPLAN_DOMAIN_ID", str(spare_domain))
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    with tempfile.TemporaryDirectory() as folder:
        probe = kind(Path(folder))
        try:
            yield probe
        finally:
            if probe.process:
                probe.process.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    probe.process.wait(5)
                probe.process.kill()
                probe.process.wait()
            probe.executor.shutdown()
            probe.node.destroy_node()
            rclpy.shutdown()

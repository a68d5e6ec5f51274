"""The product's probes, with what only tests need."""

import contextlib
import signal

import numpy as np
from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.srv import GetState
from map_msgs.msg import OccupancyGridUpdate
from nav2_msgs.srv import IsPathValid
from nav_msgs.msg import Path
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from tf2_msgs.msg import TFMessage

from gridplan_ros.robot.messages import pose_of
from gridplan_ros.ros.nav2.probe import Nav2Probe
from gridplan_ros.ros.outgoing import pose_message
from gridplan_ros.ros.probe import Probe, probing
from gridplan_ros.ros.qos import latched

COSTMAP = "global_costmap/costmap"


def poses_in(path):
    return np.array([pose_of(stamped.pose) for stamped in path.poses]).reshape(-1, 3)


class Peer(Probe):
    def set(self, name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, f"{self.name}/set_parameters", parameters=[change]).results[
            0
        ]

    def send_patch(self, topic, x, y, cells):
        (height, width), data = cells.shape, cells.ravel().tolist()
        self.send(topic, OccupancyGridUpdate(x=x, y=y, width=width, height=height, data=data), 100)

    def send_tf(self, parent, child, pose, at=None, topic="tf"):
        publisher = self.publisher(TFMessage, topic, latched(100))
        link, placed = (
            TransformStamped(header=self.header(parent, at), child_frame_id=child),
            pose_message(*pose),
        )
        link.transform.translation.x, link.transform.translation.y = (
            placed.position.x,
            placed.position.y,
        )
        link.transform.rotation = placed.orientation
        publisher.publish(TFMessage(transforms=[link]))


class Nav2(Peer, Nav2Probe):
    def state(self, node="planner_server"):
        return self.call(GetState, f"{node}/get_state").current_state.label

    def bring_up(self, parameters=None):
        super().bring_up({"costmap_max_age": 1000.0, **(parameters or {})})

    def costmap(self, grid, at=None):
        self.send_map(grid, COSTMAP, at=at)
        self.idle(0.1)

    def ask(self, goal, start=(1, 1), **options):
        return super().ask(goal, start, **options)

    def outcome(self, handle):
        return self.result(handle.get_result_async())

    def plan(self, *goal, **options):
        return self.outcome(self.result(self.ask(*goal, **options))).result

    def is_valid(self, path, frame="map"):
        if not isinstance(path, Path):
            path = Path(header=self.header(frame), poses=[self.stamped(p, "") for p in path])
        return self.call(IsPathValid, "is_path_valid", path=path).is_valid


@contextlib.contextmanager
def running(kind=Peer, ended_by=signal.SIGINT):
    """A peer. Whatever it started must still be up at the end, and must end cleanly."""
    with probing(kind) as peer:
        yield peer
        assert peer.process.poll() is None, peer.log
        peer.process.send_signal(ended_by)
        assert peer.process.wait(60) == 0, peer.log
        assert "Traceback" not in peer.log, peer.log

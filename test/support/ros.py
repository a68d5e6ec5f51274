"""The product's probes, with what only tests need."""

import contextlib
import signal

import numpy as np
from geometry_msgs.msg import TransformStamped
from map_msgs.msg import OccupancyGridUpdate
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage

from gridplan_ros.evaluation.probe import Probe, probing
from gridplan_ros.robot.messages import pose_of
from gridplan_ros.ros.outgoing import pose_message
from gridplan_ros.ros.qos import latched


def poses_in(path):
    return np.array([pose_of(stamped.pose) for stamped in path.poses]).reshape(-1, 3)


class Peer(Probe):
    def set(self, name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        response = self.call(SetParameters, f"{self.name}/set_parameters", parameters=[change])
        return response.results[0]

    def send_clock(self, seconds):
        self.send("clock", Clock(clock=Time(seconds=seconds).to_msg()))

    def send_patch(self, topic, x, y, cells):
        height, width = cells.shape
        data = cells.ravel().tolist()
        self.send(topic, OccupancyGridUpdate(x=x, y=y, width=width, height=height, data=data), 100)

    def send_tf(self, parent, child, pose, at=None, topic="tf", rotation=None):
        publisher = self.publisher(TFMessage, topic, latched(100))
        placed = pose_message(*pose)
        link = TransformStamped(header=self.header(parent, at), child_frame_id=child)
        link.transform.translation.x = placed.position.x
        link.transform.translation.y = placed.position.y
        link.transform.rotation = rotation or placed.orientation
        publisher.publish(TFMessage(transforms=[link]))


@contextlib.contextmanager
def running(kind=Peer, ended_by=signal.SIGINT):
    """A peer. Whatever it started must still be up at the end, and must end cleanly."""
    with probing(kind) as peer:
        yield peer
        assert peer.process.poll() is None, peer.log
        peer.process.send_signal(ended_by)
        assert peer.process.wait(60) == 0, peer.log
        assert "Traceback" not in peer.log, peer.log

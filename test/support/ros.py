"""The product's probes, with what only tests need."""

import contextlib
import signal

import numpy as np
from geometry_msgs.msg import TransformStamped
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import Path
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from gridplan_benchmarks.probe import Probe, probing
from gridplan_ros.ros.outgoing import grid_message, pose_message
from gridplan_ros.ros.qos import latched
from gridplan_ros.world.cdr import without_poses
from gridplan_ros.world.messages import pose_of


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


class NodeDriver(Peer):
    """Connects `support.robot.Simulation` to the live node."""

    def begin(self):
        self.paths = self.listen(Path, "plan", latched(50), raw=True)
        self.grid = None
        self.start("planner_node", {"transform_tolerance": 3600.0})
        self.until(lambda: "Ready" in self.log)

    def show_map(self, grid):
        """As a partial update where one will do, and with a broken map behind a full one."""
        before, self.grid = self.grid, grid
        same_size = before and before.occupancy.shape == grid.occupancy.shape
        if same_size and before.origin == grid.origin:
            changed = np.argwhere(before.occupancy != grid.occupancy)
            if len(changed):
                bottom, left = changed.min(axis=0).tolist()
                top, right = changed.max(axis=0) + 1
                self.send_patch("map_updates", left, bottom, grid.occupancy[bottom:top, left:right])
                return
        self.send_map(grid)
        broken = grid_message(grid, self.header())
        broken.info.width += 1
        self.send("map", broken)

    def send_goal(self, goal):
        self.send("goal_pose", self.stamped(goal))

    def cancel(self):
        self.call(Trigger, "cancel_goal")

    def path_at(self, position):
        self.send_tf("map", "base_link", position)
        self._await_a_tick()  # this one may have begun before the messages came
        self._await_a_tick()
        self.call(GetParameters, f"{self.name}/get_parameters")  # answered once that tick is over
        self.idle(0.02)
        del self.paths[:-1]
        poses = without_poses(self.paths[-1])[1]
        return poses if len(poses) else None

    def _await_a_tick(self):
        """The node says when it reads an update that does not fit."""
        before = self.log.count("at (-3, 5)")
        self.send_patch("map_updates", -3, 5, np.zeros((4, 4), int))
        self.until(lambda: self.log.count("at (-3, 5)") > before)


@contextlib.contextmanager
def running(kind=Peer, ended_by=signal.SIGINT):
    """A peer. Whatever it started must still be up at the end, and must end cleanly."""
    with probing(kind) as peer:
        yield peer
        assert peer.process.poll() is None, peer.log
        peer.process.send_signal(ended_by)
        assert peer.process.wait(60) == 0, peer.log
        assert "Traceback" not in peer.log, peer.log

"""Start the real node, send it a map, a start and a goal over DDS, and draw the Path it returns."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs import msg

from gridplan_ros import GridMap
from gridplan_ros.evaluation.plots import plan_figure, save
from gridplan_ros.robot.messages import grid_of, pose_of
from gridplan_ros.ros.inbox import latched
from gridplan_ros.ros.outgoing import grid_message, header, pose_message

START, GOAL = (-13.0, -8.0, 0.0), (13.0, 8.0, 1.57)


def ask(planner: subprocess.Popen[bytes], grid: GridMap) -> tuple[msg.Path, GridMap]:
    node, paths, heat = rclpy.create_node("demo"), [], []

    def wait_for(
        condition: Callable[[], object], send: Callable[[], object] = lambda: None
    ) -> None:
        deadline = time.monotonic() + 600
        while not condition():
            if planner.poll() is not None or time.monotonic() > deadline:
                sys.exit("error: the planner node did not answer")
            send()
            rclpy.spin_once(node, timeout_sec=0.5)

    node.create_subscription(msg.Path, "plan", lambda p: p.poses and paths.append(p), latched())
    node.create_subscription(msg.OccupancyGrid, "heat_map", heat.append, latched())
    maps = node.create_publisher(msg.OccupancyGrid, "map", latched())
    starts = node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", latched())
    goals = node.create_publisher(PoseStamped, "goal_pose", 1)
    start = PoseWithCovarianceStamped(header=header(node, "map"))
    start.pose.pose = pose_message(*START)
    maps.publish(grid_message(grid, start.header))
    starts.publish(start)
    wait_for(goals.get_subscription_count)
    time.sleep(0.5)  # discovery is mutual, and the node's side of it cannot be seen from here
    goal = PoseStamped(header=start.header, pose=pose_message(*GOAL))
    wait_for(lambda: paths and heat, lambda: paths or goals.publish(goal))
    return paths[0], grid_of(heat[0])


def main(picture: Path) -> None:
    # On this computer only, and apart from any robot, which must not be sent this goal.
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="87")
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    grid = GridMap.load(Path(__file__).with_name("office.yaml"))
    namespace = ["--ros-args", "-r", f"__ns:=/demo_{os.getpid()}"]
    rclpy.init(args=["demo", *namespace])
    command = [sys.executable, "-m", "gridplan_ros.ros.planner_node", *namespace]
    with subprocess.Popen(command) as planner:
        try:
            path, heat = ask(planner, grid)
        finally:
            planner.terminate()
            rclpy.try_shutdown()
    poses = np.array([pose_of(stamped.pose) for stamped in path.poses])
    title = f"nav_msgs/Path: {len(poses)} poses, {np.hypot(*np.diff(poses[:, :2].T)).sum():.1f} m"
    print(f"{title}, in the frame '{path.header.frame_id}' (x, y, yaw):")
    print(np.array2string(poses, precision=3, suppress_small=True, threshold=12, edgeitems=4))
    save(plan_figure(grid, heat, poses, title), picture)
    print(f"Saved {picture}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "demo.png"))

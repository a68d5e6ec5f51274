"""Start the real node, send it a map, a start and a goal over DDS, and draw the Path it returns."""

import sys
from pathlib import Path

import numpy as np
from nav_msgs import msg

from gridplan_benchmarks.probe import Probe, probing
from gridplan_ros import GridMap
from gridplan_ros.reports.plots import plan_figure, save
from gridplan_ros.ros.qos import latched
from gridplan_ros.world.messages import grid_of, pose_of

START = (-13.0, -8.0, 0.0)
GOAL = (13.0, 8.0, 1.57)


def main(picture: Path) -> None:
    grid = GridMap.load(Path(__file__).with_name("office.yaml"))
    print("Starting planner_node. Its first start compiles for about half a minute.", flush=True)
    with probing(Probe) as probe:
        paths = probe.listen(msg.Path, "plan", latched())
        heat_maps = probe.listen(msg.OccupancyGrid, "heat_map", latched())
        probe.start("planner_node")
        probe.send_map(grid)
        probe.send_pose("initialpose", START)
        probe.send("goal_pose", probe.stamped(GOAL))
        path = probe.until(lambda: [path for path in paths if path.poses])[0]
        heat = grid_of(probe.until(lambda: heat_maps)[0])
        print(probe.log, end="")
    poses = np.array([pose_of(stamped.pose) for stamped in path.poses])
    length = np.hypot(*np.diff(poses[:, :2].T)).sum()
    title = f"nav_msgs/Path: {len(poses)} poses, {length:.1f} m"
    print(f"{title}, in the frame '{path.header.frame_id}' (x, y, yaw):")
    print(np.array2string(poses, precision=3, suppress_small=True, threshold=12, edgeitems=4))
    save(plan_figure(grid, heat, poses, title), picture)
    print(f"Saved {picture}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "demo.png"))

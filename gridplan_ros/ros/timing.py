"""How long the real nodes take to answer over DDS. Each function gives samples in milliseconds."""

import itertools
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.serialization import serialize_message

from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.robot.cdr import without_poses
from gridplan_ros.ros.outgoing import grid_message
from gridplan_ros.ros.probe import Probe, probing
from gridplan_ros.ros.qos import latched

Queries = Sequence[Sequence[Sequence[float]]]
CHECKED_LENGTH = 60.0  # metres
CHECKS_PER_GOAL = 4


def _since(began: float) -> float:
    return (time.perf_counter() - began) * 1e3


def time_topics(
    grid: GridMap, queries: Queries, parameters: dict[str, Any]
) -> dict[str, list[float]]:
    """From publishing a goal to holding the Path's bytes, as a C++ node would."""
    samples = []
    with probing(Probe) as probe:
        paths = probe.listen(Path, "plan", latched(), raw=True)
        probe.start("planner_node", parameters)
        probe.send_map(grid)
        goals = probe.publisher(PoseStamped, "goal_pose")
        for start, goal in queries:
            probe.send_pose("amcl_pose", start)
            probe.idle(0.12)
            message, began = probe.stamped(goal), time.perf_counter()
            goals.publish(message)
            probe.until(lambda: paths)
            samples.append(_since(began))
            if not len(without_poses(paths.pop())[1]):
                raise GridplanError(f"the node found no path: {probe.log[-300:]}")
    return {"topics: goal to Path": samples}


def time_server(
    costmaps: Sequence[GridMap], queries: Queries, guide: str
) -> dict[str, list[float]]:
    """A goal every second, while the costmaps are published in turn at about the same rate."""
    from bond.msg import Status
    from nav2_msgs.srv import IsPathValid

    from gridplan_ros.ros.nav2.probe import Nav2Probe
    from gridplan_ros.ros.nav2.raw import taking_result

    class Navigator(Nav2Probe):
        client_type = staticmethod(taking_result)

    samples, beats = defaultdict(list), list[float]()
    with probing(Navigator) as probe:
        # Serialised beforehand, which would stall this client. With no stamp, each counts as new.
        messages = [grid_message(costmap, probe.header(at=0)) for costmap in costmaps]
        turns = itertools.cycle([serialize_message(message) for message in messages])
        probe.node.create_subscription(
            Status, "bond", lambda _: beats.append(time.perf_counter()), 100
        )
        probe.bring_up({"guide": guide})
        publisher = probe.publisher(OccupancyGrid, "global_costmap/costmap")

        def publish() -> None:
            publisher.publish(next(turns))

        publish()
        probe.node.create_timer(0.97, publish)  # so that it meets the goals at every phase
        path = _long_path(probe, queries)
        for start, goal in queries:
            began = time.perf_counter()
            handle = probe.result(probe.ask(tuple(goal), start))
            samples["Nav2: goal acknowledged"].append(_since(began))
            response, _ = probe.result(handle.get_result_async())
            samples["Nav2: ComputePathToPose round trip"].append(_since(began))
            if not response.result.path.header.frame_id:
                raise GridplanError(f"the server found no path: {probe.log[-300:]}")
            for k in range(CHECKS_PER_GOAL):
                probe.idle((k + 0.5) / CHECKS_PER_GOAL - _since(began) / 1e3)
                asked = time.perf_counter()
                valid = probe.call(IsPathValid, "is_path_valid", path=path).is_valid
                name = f"Nav2: is_path_valid says {valid}, {len(path.poses)} poses"
                samples[name].append(_since(asked))
            probe.idle(1 - _since(began) / 1e3)
    return {**samples, "Nav2: gap between heartbeats": (np.diff(beats) * 1e3).tolist()}


def _long_path(probe: Any, queries: Queries) -> Any:
    """The first CHECKED_LENGTH metres of a tour, or all of it, and the first check of it."""
    from nav2_msgs.srv import IsPathValid

    handle = probe.result(probe.ask([goal for _, goal in queries[:8]], queries[0][0]))
    _, poses = probe.result(handle.get_result_async())
    along = np.cumsum(np.hypot(*np.diff(poses[:, :2], axis=0).T))
    kept = poses[: int(np.searchsorted(along, CHECKED_LENGTH)) + 2]
    path = Path(header=probe.header(), poses=[probe.stamped(pose) for pose in kept])
    probe.call(IsPathValid, "is_path_valid", path=path)  # this one also waits for discovery
    return path

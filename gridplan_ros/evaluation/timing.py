"""How long the real nodes take to answer over DDS. Each function gives samples in milliseconds."""

import time
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_srvs.srv import Trigger

from gridplan_ros.errors import GridplanError
from gridplan_ros.evaluation.probe import Probe, probing
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.robot.cdr import without_poses
from gridplan_ros.ros.qos import latched

Queries = Sequence[Sequence[Sequence[float]]]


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
        probe.until(lambda: "Ready" in probe.log)
        for start, goal in queries:
            probe.send_pose("amcl_pose", start)
            probe.idle(0.12)
            message, began = probe.stamped(goal), time.perf_counter()
            goals.publish(message)
            probe.until(lambda: paths)
            samples.append(_since(began))
            if not len(without_poses(paths.pop())[1]):
                raise GridplanError(f"the node found no path: {probe.log[-300:]}")
            probe.call(Trigger, "cancel_goal")  # or the next start would get a path to this goal
            probe.until(lambda: paths).clear()
    return {"topics: goal to Path": samples}

"""How long the real topic node takes to answer over DDS."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_srvs.srv import Trigger

from gridplan_ros.errors import GridplanError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.reports.loop import timed
from gridplan_ros.ros.qos import latched
from gridplan_ros.world.cdr import without_poses

from .probe import Probe, probing

Queries = Sequence[Sequence[Sequence[float]]]
POSE_ARRIVES_WITHIN = 0.12  # seconds


def time_topics(grid: GridMap, queries: Queries, parameters: dict[str, Any]) -> list[float]:
    """Milliseconds from publishing a goal to holding the Path's bytes, as a C++ node would."""
    samples = []
    with probing(Probe) as probe:
        paths = probe.listen(Path, "plan", latched(), raw=True)
        probe.start("planner_node", parameters)
        probe.send_map(grid)
        goals = probe.publisher(PoseStamped, "goal_pose")
        probe.until(lambda: "Ready" in probe.log)

        def ask(message: Any) -> None:
            goals.publish(message)
            probe.until(lambda: paths)

        for start, goal in queries:
            probe.send_pose("amcl_pose", start)
            probe.idle(POSE_ARRIVES_WITHIN)
            samples.append(timed(ask, probe.stamped(goal)).ms)
            if not len(without_poses(paths.pop())[1]):
                raise GridplanError(f"the node found no path: {probe.log[-300:]}")
            probe.call(Trigger, "cancel_goal")  # or the next start would get a path to this goal
            probe.until(lambda: paths).clear()
    return samples

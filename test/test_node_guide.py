"""The node's diagnostics name the guide that runs."""

from diagnostic_msgs.msg import DiagnosticArray

from support.ros import running
from support.vehicles import CART


def test_the_diagnostics_follow_the_guide_and_the_robot():
    with running() as robot:
        reports = robot.listen(DiagnosticArray, "/diagnostics")
        robot.start("planner_node")
        robot.until(lambda: "Ready" in robot.log)

        def guide():
            own = [s for r in reports for s in r.status if s.hardware_id == robot.namespace]
            return own and {pair.key: pair.value for pair in own[-1].values}.get("guide")

        assert robot.until(guide) == "attention_unet"
        assert robot.set("footprint", str(CART["footprint"])).successful
        robot.until(lambda: guide() == "formula")
        assert robot.set("guide", "vehicle_attention_unet").successful
        robot.until(lambda: guide() == "vehicle_attention_unet")

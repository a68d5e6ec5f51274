"""The docs' `ros2` commands, in a sourced ROS and on loopback."""

import functools
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest
import yaml

pytest.importorskip("nav2_common", reason="its ros2 commands need a sourced ROS that has Nav2")

from ament_index_python.packages import get_package_share_directory

from gridplan_benchmarks.nav2.stack import running_stack, stock_parameters
from support.nav2 import built_environment

# A launch never ends. With no robot, these lines of its log are as far as it gets.
IS_UP = {
    "planner.launch.py": "Ready for a map and a goal",
    "nav2.launch.py": "of type gridplan_ros::Planner",
    "navigation_launch.py": "Created global planner plugin",
}
PLANNERS_ARE_CONFIGURED = "Planner Server has"
LATTICES = "sample_primitives/5cm_resolution/1m_turning_radius/ackermann/output.json"

_workspace = functools.cache(built_environment)


def run_ros(words):
    Path("my_nav2.yaml").write_text(yaml.safe_dump(stock_parameters()))
    if "PRIMITIVES.json" in words:
        samples = Path(get_package_share_directory("nav2_smac_planner"))
        shutil.copy(samples / LATTICES, "PRIMITIVES.json")
    if not (shutil.which("rviz2") and os.getenv("DISPLAY")):
        words = [word.replace("rviz:=true", "rviz:=false") for word in words]
    with mock.patch.dict(os.environ, _workspace()), running_stack() as stack:
        process = stack.spawn(words)
        if words[1] != "launch":
            assert process.wait(1200) == 0, stack.log
            return
        stack.until(lambda: IS_UP[words[3]] in stack.log)
        if words[3] != "planner.launch.py":
            stack.until(lambda: PLANNERS_ARE_CONFIGURED in stack.log)
        assert "Traceback" not in stack.log and "process has died" not in stack.log, stack.log

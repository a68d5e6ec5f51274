"""Nav2's own bring-up, on a copy of the user's parameters in which the planner is ours.

With `map` or `slam` it includes bringup_launch.py, and otherwise navigation_launch.py. Their other
arguments pass through.
"""

import atexit
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node, PushRosNamespace
from launch_ros.descriptions import ParameterFile
from nav2_common.launch import RewrittenYaml

from gridplan_ros.nav2.parameters_file import with_our_planner

BRINGUP = Path(get_package_share_directory("nav2_bringup"))
LYRICAL = (1, 5)  # Nav2's version
CONTAINER = "nav2_container"
ARGUMENTS = {
    "params_file": (str(BRINGUP / "params" / "nav2_params.yaml"), "Your Nav2 parameters."),
    "namespace": ("", "The robot's namespace."),
    "use_sim_time": ("false", "Follow /clock."),
    "autostart": ("true", "Bring the stack up without waiting for RViz's Startup button."),
    "use_composition": ("False", "Load Nav2's servers into one container."),
    "container_name": ("", "A running container to load them into. Empty starts one."),
    "map": ("", "A map file, to run map_server and AMCL as well."),
    "slam": ("False", "Run SLAM as well."),
    "guide": ("", "A shipped guide, none or an ONNX file, over the parameters file's."),
    "use_respawn": ("False", "Restart a node that crashes."),
    "log_level": ("info", "The nodes' log level."),
}
# Stock parameters hold these from Kilted on. Only bringup_launch.py is sure to fill them in.
PLACEHOLDERS = {
    "KEEPOUT_ZONE_ENABLED": "use_keepout_zones",
    "SPEED_ZONE_ENABLED": "use_speed_zones",
}


def _flag(context: LaunchContext, name: str) -> bool:
    return bool(IfCondition(LaunchConfiguration(name, default="false")).evaluate(context))


def _nav2_version() -> tuple[int, ...]:
    version = ElementTree.parse(BRINGUP / "package.xml").findtext("version", "")
    return tuple(map(int, version.split(".")))


def _saved(text: str) -> str:
    """A file that lasts as long as the launch."""
    with tempfile.NamedTemporaryFile("w", prefix="gridplan_", suffix=".yaml", delete=False) as file:
        file.write(text)
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return file.name


def _include(file: str, arguments: dict[str, str]) -> IncludeLaunchDescription:
    source = PythonLaunchDescriptionSource(str(BRINGUP / "launch" / file))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())


def _navigation(context: LaunchContext, text: str, arguments: dict[str, str]) -> list[Any]:
    """navigation_launch.py, with what it counts on bringup_launch.py to have done."""
    given = context.launch_configurations
    namespace = arguments["namespace"]
    text = text.replace("<robot_namespace>", f"/{namespace}".rstrip("/"))
    for placeholder, argument in PLACEHOLDERS.items():
        text = text.replace(placeholder, str(_flag(context, argument)).lower())
    file = _saved(text)
    # A launch file that includes this one may have pushed the namespace already.
    push = [PushRosNamespace(namespace)] if namespace and not given.get("ros_namespace") else []
    actions = []
    if _flag(context, "use_composition") and not given["container_name"]:
        rooted = RewrittenYaml(file, {}, root_key=namespace, convert_types=True)
        container = Node(
            package="rclcpp_components",
            executable="component_container_isolated",
            name=CONTAINER,
            parameters=[
                ParameterFile(rooted, allow_substs=True),
                {name: _flag(context, name) for name in ("autostart", "use_sim_time")},
            ],
            arguments=["--ros-args", "--log-level", given["log_level"]],
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
        )
        actions.append(GroupAction([*push, container]))
    navigation = _include("navigation_launch.py", arguments | {"params_file": file})
    pushes_itself = _nav2_version() >= LYRICAL
    return [*actions, GroupAction([navigation] if pushes_itself else [*push, navigation])]


def _stack(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    overrides = {"guide": given["guide"]} if given["guide"] else {}
    text = with_our_planner(Path(given["params_file"]).expanduser(), overrides)
    namespace = given["namespace"].strip("/")
    arguments = {
        "namespace": namespace,
        "container_name": given["container_name"] or CONTAINER,
        # nav2_bringup reads these two as Python expressions.
        "use_composition": str(_flag(context, "use_composition")),
        "slam": str(_flag(context, "slam")),
    }
    if not given["map"] and not _flag(context, "slam"):
        return _navigation(context, text, arguments)
    arguments["use_namespace"] = given.get("use_namespace", str(bool(namespace)))
    return [GroupAction([_include("bringup_launch.py", arguments | {"params_file": _saved(text)})])]


def generate_launch_description() -> LaunchDescription:
    """The entry point of `ros2 launch`."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_stack)])

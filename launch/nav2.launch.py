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
    LogInfo,
    OpaqueFunction,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node, PushRosNamespace
from launch_ros.descriptions import ParameterFile
from nav2_common.launch import RewrittenYaml

from gridplan_ros.nav2.launch_arguments import ARGUMENTS, PLACEHOLDERS, filled_in
from gridplan_ros.nav2.parameters_file import with_our_planner

BRINGUP = Path(get_package_share_directory("nav2_bringup"))
LYRICAL = (1, 5)  # Nav2's version
CONTAINER = "nav2_container"
STOCK_PARAMETERS = BRINGUP / "params" / "nav2_params.yaml"


def _flag(context: LaunchContext, name: str) -> bool:
    return bool(IfCondition(LaunchConfiguration(name)).evaluate(context))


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
    file = _saved(filled_in(text, arguments))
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
    notes: list[str] = []
    text = with_our_planner(Path(given["params_file"]).expanduser(), overrides, notes.append)
    logged = [LogInfo(msg=note) for note in notes]
    localises = bool(given["map"]) or _flag(context, "slam")
    # By default bringup_launch.py composes, and navigation_launch.py does not.
    given["use_composition"] = given["use_composition"] or str(localises)
    namespace = given["namespace"].strip("/")
    arguments = {"namespace": namespace, "container_name": given["container_name"] or CONTAINER}
    # nav2_bringup reads these as Python expressions.
    for name in ("use_composition", "slam", *PLACEHOLDERS.values()):
        arguments[name] = str(_flag(context, name))
    if not localises:
        return [*logged, *_navigation(context, text, arguments)]
    arguments["use_namespace"] = given.get("use_namespace", str(bool(namespace)))
    bringup = _include("bringup_launch.py", arguments | {"params_file": _saved(text)})
    return [*logged, GroupAction([bringup])]


def generate_launch_description() -> LaunchDescription:
    """The entry point of `ros2 launch`."""
    params_file = {"params_file": (str(STOCK_PARAMETERS), "Your Nav2 parameters.")}
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in (params_file | ARGUMENTS).items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_stack)])

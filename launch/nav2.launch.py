"""Nav2 with gridplan_ros in the planner's place.

It runs the installed nav2_bringup's own launch files with the planner left out, so the other
servers are always those of the user's release. With `map` or `slam` it stands for
bringup_launch.py, and otherwise for navigation_launch.py. Their other arguments pass through.
"""

import os
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription, LaunchDescriptionSource
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch.conditions import IfCondition
from launch.launch_description_sources import (
    PythonLaunchDescriptionSource,
    load_python_launch_file_as_module,
)
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import LoadComposableNodes, Node, PushRosNamespace
from launch_ros.descriptions import ComposableNode, ParameterFile

from gridplan_ros.ros.nav2.user_file import COSTMAP_NODE, split_settings

BRINGUP = Path(get_package_share_directory("nav2_bringup"))
ARGUMENTS = {
    "params_file": (str(BRINGUP / "params" / "nav2_params.yaml"), "Your Nav2 parameters."),
    "namespace": ("", "The robot's namespace."),
    "use_sim_time": ("false", "Follow /clock."),
    "autostart": ("true", "Bring the stack up without waiting for RViz's Startup button."),
    "use_composition": ("False", "Load Nav2's C++ servers into one container."),
    "container_name": ("", "A running container to load them into. Empty starts one."),
    "map": ("", "A map file, to run map_server and AMCL as well."),
    "slam": ("False", "Run SLAM as well."),
    "guide": ("", "attention_unet, pix2pix, none or an ONNX file, over the parameters file's."),
    "use_respawn": ("False", "Restart a node that crashes."),
    "log_level": ("info", "The nodes' log level."),
}


def _text(context: LaunchContext, name: str) -> str:
    return str(LaunchConfiguration(name).perform(context))


def _flag(context: LaunchContext, name: str) -> bool:
    return bool(IfCondition(LaunchConfiguration(name)).evaluate(context))


def _stock(file: str, **replacements: Any) -> LaunchDescription:
    """One of nav2_bringup's launch descriptions, built with some of its imports replaced."""
    module = load_python_launch_file_as_module(str(BRINGUP / "launch" / file))
    vars(module).update(replacements)
    return module.generate_launch_description()


def _navigation(own_container: bool) -> LaunchDescription:
    """navigation_launch.py, with our two nodes for its planner."""
    stock_parameters: list[Any] = []

    def node(**options: Any) -> Any:
        if options["package"] != "nav2_planner":
            return Node(**options)
        stock_parameters.extend(options["parameters"])
        return GroupAction([])

    def component(**options: Any) -> Any:
        return None if options["package"] == "nav2_planner" else ComposableNode(**options)

    def load(*, composable_node_descriptions: list[Any], **options: Any) -> Any:
        kept = [each for each in composable_node_descriptions if each is not None]
        return LoadComposableNodes(composable_node_descriptions=kept, **options)

    description = _stock(
        "navigation_launch.py", Node=node, ComposableNode=component, LoadComposableNodes=load
    )
    if not stock_parameters:
        raise RuntimeError("this nav2_bringup starts its planner in a way that we cannot replace")
    description.add_action(OpaqueFunction(function=_our_nodes, args=[stock_parameters[0]]))
    if own_container:
        container = Node(
            condition=IfCondition(LaunchConfiguration("use_composition")),
            package="rclcpp_components",
            executable="component_container_isolated",
            name=LaunchConfiguration("container_name"),
            parameters=stock_parameters,
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
        )
        description.add_action(container)
    return description


def _our_nodes(context: LaunchContext, parameters: ParameterFile) -> list[Node]:
    pushed = context.launch_configurations.get("ros_namespace", "").rstrip("/")
    asked = f"/{_text(context, 'namespace').strip('/')}".rstrip("/")
    server, costmap = split_settings(Path(parameters.evaluate(context)), asked, pushed)
    clock = {"use_sim_time": _flag(context, "use_sim_time")}
    guide = {"guide": _text(context, "guide")} if _text(context, "guide") else {}
    shared = {
        "output": "screen",
        "respawn": _flag(context, "use_respawn"),
        "respawn_delay": 2.0,
        "arguments": ["--ros-args", "--log-level", _text(context, "log_level")],
    }
    tf = [("/tf", f"{pushed}/tf"), ("/tf_static", f"{pushed}/tf_static")]
    home, name = f"{pushed}/global_costmap", "global_costmap"
    remaps = [("get_cost_costmap", f"{home}/get_cost_global_costmap")]
    if os.environ.get("ROS_DISTRO") == "humble":
        # There the node insists on being /costmap/costmap, so what it offers is moved instead.
        offered = ["costmap", "costmap_raw", "costmap_updates", "get_costmap", "footprint"]
        offered += ["published_footprint", "clear_entirely_costmap"]
        offered += ["clear_except_costmap", "clear_around_costmap"]
        remaps = [(each, f"{home}/{each}") for each in offered]
        remaps += [(f"~/{s}", f"{pushed}{COSTMAP_NODE}/{s}") for s in ("get_state", "change_state")]
        home, name = "/costmap", "costmap"
    return [
        Node(
            package="gridplan_ros",
            executable="planner_server",
            name="planner_server",
            parameters=[server | guide | clock],
            remappings=tf,
            **shared,
        ),
        Node(
            package="nav2_costmap_2d",
            executable="nav2_costmap_2d",
            name=name,
            namespace=home,
            parameters=[costmap | clock],
            remappings=tf + remaps,
            **shared,
        ),
    ]


def _stack(context: LaunchContext) -> list[Any]:
    settings, namespace = context.launch_configurations, _text(context, "namespace").strip("/")
    for name in ("use_composition", "slam"):  # nav2_bringup reads these as Python expressions
        settings[name] = str(_flag(context, name))
    own_container = not settings["container_name"]
    settings["container_name"] = settings["container_name"] or "nav2_container"
    if settings["map"] or _flag(context, "slam"):
        settings.setdefault("use_namespace", str(bool(namespace)))

        def source(file: str) -> LaunchDescriptionSource:
            if Path(file).name == "navigation_launch.py":
                return LaunchDescriptionSource(_navigation(own_container=False))
            return PythonLaunchDescriptionSource(file)

        return [_stock("bringup_launch.py", PythonLaunchDescriptionSource=source)]
    # A launch file that includes this one may have pushed the namespace already.
    push = [PushRosNamespace(namespace)] if namespace and not settings.get("ros_namespace") else []
    return [GroupAction([*push, _navigation(own_container)])]


def generate_launch_description() -> LaunchDescription:
    """The entry point of `ros2 launch`."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_stack)])

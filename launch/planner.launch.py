"""The topic planner, with a map from a file and RViz if asked for."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

CONFIG = Path(get_package_share_directory("gridplan_ros")) / "config"
ARGUMENTS = {
    "map": ("", "A map_server YAML file to serve on `map`. Leave empty if something else does."),
    "rviz": ("false", "Open RViz, to click a start and a goal."),
    "guide": ("", "attention_unet, pix2pix, none or an ONNX file, over the parameters file's."),
    "params_file": (str(CONFIG / "planner.yaml"), "The planner's parameters."),
    "namespace": ("", "The namespace of the nodes, their topics and TF."),
    "use_sim_time": ("false", "Follow /clock."),
}


def _nodes(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f"the params_file {params_file} does not exist")
    clock = {"use_sim_time": IfCondition(given["use_sim_time"]).evaluate(context)}
    shared = {
        "namespace": given["namespace"],
        "remappings": [("/tf", "tf"), ("/tf_static", "tf_static")],
        "output": "screen",
    }

    def ours(executable: str, *parameters: object) -> Node:
        names = {"package": "gridplan_ros", "executable": executable, "name": executable}
        return Node(**names, parameters=list(parameters), on_exit=Shutdown(), **shared)

    guide = {"guide": given["guide"]} if given["guide"] else {}
    nodes = [ours("planner_node", params_file, clock | guide)]
    if given["map"]:
        nodes.append(ours("map_publisher", clock | {"yaml_filename": given["map"]}))
    if IfCondition(given["rviz"]).evaluate(context):
        view = {"arguments": ["-d", str(CONFIG / "planner.rviz")], "parameters": [clock]}
        nodes.append(Node(package="rviz2", executable="rviz2", **view, **shared))
    return nodes


def generate_launch_description() -> LaunchDescription:
    """The entry point of `ros2 launch`."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes)])

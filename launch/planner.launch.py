"""The topic planner, with a map from a file and RViz if asked for."""

from collections.abc import Sequence
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

SHARE = Path(get_package_share_directory("gridplan_ros"))
CONFIG = SHARE / "config"
ARGUMENTS = {
    "map": ("", "A map_server YAML file to serve on `map`. Leave empty if something else does."),
    "rviz": ("false", "Open RViz, to click a start and a goal."),
    "guide": ("", "attention_unet, pix2pix, none or an ONNX file, over the parameters file's."),
    "params_file": (str(CONFIG / "planner.yaml"), "The planner's parameters."),
    "namespace": ("", "The namespace of the nodes, their topics and TF."),
    "use_sim_time": ("false", "Follow /clock."),
}


def _map_file(name: str) -> str:
    """A relative name that is not in the working directory may be one of the package's examples."""
    path = Path(name).expanduser()
    if not path.exists() and (SHARE / path).exists():
        path = SHARE / path
    return str(path.absolute())


def _nodes(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f"the params_file {params_file} does not exist")
    clock = {"use_sim_time": IfCondition(given["use_sim_time"]).evaluate(context)}

    def node(executable: str, parameters: list[object], arguments: Sequence[str] = ()) -> Node:
        """One of the package's nodes. When it ends, so does the launch."""
        return Node(
            package="gridplan_ros",
            executable=executable,
            namespace=given["namespace"],
            parameters=parameters,
            arguments=list(arguments),
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
            on_exit=Shutdown(),
        )

    guide = {"guide": given["guide"]} if given["guide"] else {}
    nodes = [node("planner_node", [params_file, clock | guide])]
    if given["map"]:
        nodes.append(node("map_publisher", [clock | {"yaml_filename": _map_file(given["map"])}]))
    if IfCondition(given["rviz"]).evaluate(context):
        nodes.append(node("fitted_rviz", [clock], [str(CONFIG / "planner.rviz")]))
    return nodes


def generate_launch_description() -> LaunchDescription:
    """The entry point of `ros2 launch`."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes)])

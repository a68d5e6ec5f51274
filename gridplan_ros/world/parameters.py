"""The parameters that concern the robot rather than the planner."""

from dataclasses import dataclass

from gridplan_ros.parameters import Checked, parameter


@dataclass(frozen=True)
class FrameParameters(Checked):
    """How the robot is found in TF."""

    robot_base_frame: str = parameter("base_link", "The robot's frame in TF.")
    transform_tolerance: float = parameter(
        0.5, "Seconds. An older transform is an error, never a start.", (0, 3600)
    )

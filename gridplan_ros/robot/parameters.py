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


@dataclass(frozen=True)
class TripParameters(Checked):
    """When the topic node is done with a goal."""

    arrival_radius: float = parameter(
        0.25, "Metres. A goal is reached once the robot is this near its path's end.", (0, 100)
    )
    arrival_angle: float = parameter(
        0.25, "Radians. A vehicle must also face the goal's way as nearly as this.", (0, 4)
    )

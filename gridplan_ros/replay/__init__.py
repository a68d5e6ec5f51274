"""Replanning the queries of a bag, and comparing the plans with what the robot did."""

from gridplan_ros.replay.options import ReplayOptions
from gridplan_ros.replay.run import replay

__all__ = ["ReplayOptions", "replay"]

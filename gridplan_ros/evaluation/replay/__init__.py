"""Replanning the queries of a bag, and comparing the plans with what the robot did."""

from gridplan_ros.evaluation.replay.options import ReplayOptions
from gridplan_ros.evaluation.replay.run import replay

__all__ = ["ReplayOptions", "replay"]

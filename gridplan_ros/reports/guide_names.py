"""What a guide is called in a benchmark, where each map may have its own."""

from dataclasses import replace

from gridplan_ros.guide.choice import guide_used
from gridplan_ros.parameters import Parameters

MAP_FOLDER = "{map}"  # in a guide's path, it stands for the name of the map's folder


def used_on_map(guide: str, map_name: str, robot: Parameters) -> str:
    """The guide that runs under this name, on this map and for this robot."""
    folder = map_name.partition("/")[0]
    return guide_used(replace(robot, guide=guide.replace(MAP_FOLDER, folder)))

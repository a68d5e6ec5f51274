"""Make the example map and bag beside this file: python examples/generate.py"""

import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from gridplan_ros import GridMap
from gridplan_ros.bags.writer import BagWriter, build, header_at, pose_message, transform_message
from gridplan_ros.evaluation.exact import ExactSearch
from gridplan_ros.evaluation.oracle import Oracle
from gridplan_ros.planning.parameters import Parameters
from gridplan_ros.planning.plan import poses_along
from gridplan_training.guides.worlds import Site, office

HERE = Path(__file__).parent
STOPS = [(-13.0, -8.0), (13.0, 8.0), (-12.0, 7.5), (4.0, -8.0), (13.0, -2.0), (-3.0, 3.0)]
SECOND = 10**9


def write_map() -> GridMap:
    site = Site(30.0, 20.0, 0.05, 0.0)
    office(site, np.random.default_rng(3))
    cells = site.grid().occupancy[::-1]
    Image.fromarray(np.select([cells < 0, cells == 0], [205, 254]).astype(np.uint8)).save(
        HERE / "office.png"
    )
    (HERE / "office.yaml").write_text(
        "image: office.png\nresolution: 0.05\norigin: [-15.3, -10.3, 0.0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    return GridMap.load(HERE / "office.yaml")


def write_bag(grid: GridMap) -> None:
    """A robot is sent from stop to stop. Its recorded plans are exact A*'s."""
    search, time = ExactSearch(Oracle(grid, Parameters()).weights), 1_700_000_000 * SECOND
    shutil.rmtree(HERE / "office_run", ignore_errors=True)
    writer = Writer(HERE / "office_run", version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        bag = BagWriter(writer)
        bag.write_map("/map", time, "map", grid)
        for start, goal in pairwise(STOPS):
            search.search(*map(tuple, grid.to_cells(np.array([start, goal])).astype(int)))
            poses = poses_along(grid.to_metres(search.path()), None, None)
            for k, pose in enumerate(poses[::10]):
                time += SECOND
                bag.write("/tf", time, transform_message(time, "map", "base_link", pose))
                if k == 0:
                    stamped = (header_at(time, "map"), pose_message(*goal, 0.0))
                    bag.write("/goal_pose", time + 1, build("geometry_msgs/PoseStamped", *stamped))
                    bag.write_path("/plan", time + SECOND // 20, "map", poses)


if __name__ == "__main__":
    write_bag(write_map())

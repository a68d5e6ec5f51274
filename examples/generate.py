"""Make the example map and bag beside this file: python examples/generate.py

With FILE.yaml and a number of cells, it makes a square site of that side for benchmarks instead.
"""

import shutil
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from gridplan_benchmarks.exact import ExactSearch
from gridplan_ros import GridMap
from gridplan_ros.bags.writer import BagWriter, build, header_at, pose_message, transform_message
from gridplan_ros.maps.cells import UNKNOWN_OCCUPANCY
from gridplan_ros.maps.map_server import SAVED_UNKNOWN
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import poses_along
from gridplan_ros.reports.oracle import Oracle
from gridplan_training.guides.worlds import Site, office

HERE = Path(__file__).parent
SAVED_FREE = 254  # the grey that map savers write for free cells
STOPS = [(-13.0, -8.0), (13.0, 8.0), (-7.0, 8.0), (6.5, -8.0), (13.0, -1.0), (0.0, 2.5)]
SECOND = 10**9
CELLS_A_SECOND = 10
REST_SECONDS = 4  # at each stop


def write_map(file: Path, width: float, height: float) -> GridMap:
    site = Site(width, height, 0.05, 0.0)
    office(site, np.random.default_rng(3))
    greys = np.zeros(256, np.uint8)
    greys[0] = SAVED_FREE
    greys[UNKNOWN_OCCUPANCY] = SAVED_UNKNOWN
    Image.fromarray(greys[site.grid().occupancy[::-1]]).save(file.with_suffix(".png"))
    file.write_text(
        f"image: {file.stem}.png\nresolution: 0.05\n"
        f"origin: [{-width / 2 - 0.3:g}, {-height / 2 - 0.3:g}, 0.0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    return GridMap.load(file)


def write_bag(grid: GridMap) -> None:
    """A robot is sent from stop to stop. Its recorded plans are exact A*'s."""
    search = ExactSearch(Oracle(grid, Parameters()).weights)
    time = 1_700_000_000 * SECOND
    shutil.rmtree(HERE / "office_run", ignore_errors=True)
    writer = Writer(HERE / "office_run", version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        bag = BagWriter(writer)
        bag.write_map("/map", time, "map", grid)
        for start, goal in pairwise(STOPS):
            search.search(*map(tuple, grid.to_cells(np.array([start, goal])).astype(int)))
            poses = poses_along(grid.to_metres(search.path()), None, None)
            driven = [*poses[::CELLS_A_SECOND], *[poses[-1]] * REST_SECONDS]
            for k, pose in enumerate(driven):
                time += SECOND
                bag.write("/tf", time, transform_message(time, "map", "base_link", pose))
                if k == 0:
                    stamped = (header_at(time, "map"), pose_message(*goal, 0.0))
                    bag.write("/goal_pose", time + 1, build("geometry_msgs/PoseStamped", *stamped))
                    bag.write_path("/plan", time + SECOND // 20, "map", poses)


if __name__ == "__main__":
    if sys.argv[1:]:
        side = (int(sys.argv[2]) - 11.5) * 0.05  # the site has a margin of 12 cells
        print(write_map(Path(sys.argv[1]), side, side))
    else:
        write_bag(write_map(HERE / "office.yaml", 30.0, 20.0))

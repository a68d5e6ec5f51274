"""Load, judged by the oracle.

python test/soak.py api [PLANS] | node [MINUTES [SEED]] | idle [SECONDS] | bag FOLDER [GB]
"""

import itertools
import math
import os
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from gridplan_ros import GoalOccupied, GridMap, NoPath, Planner
from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.oracle import Oracle
from support import OFFICE

rng = np.random.default_rng(0)


def megabytes(process="self"):
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 // 2**20


def changed_maps():
    """The office with furniture that moves, sometimes cropped and with another origin."""
    office = GridMap.load(OFFICE)
    while True:
        cells = office.occupancy.copy()
        for y, x in rng.integers(cells.shape, size=(rng.integers(40), 2)):
            cells[y : y + rng.integers(1, 25), x : x + rng.integers(1, 25)] = rng.choice(
                [100, 0, -1]
            )
        crop = rng.integers(1, 50) * (rng.random() < 0.1)
        grid = GridMap(cells[crop:, crop:], 0.05, (-15.3 + 0.05 * crop, -10.3, 0.01 * crop))
        yield grid, Oracle(grid, Parameters())


def queries(oracle, count):
    """Ends anywhere in free cells, and whether they are connected."""
    free = np.argwhere(oracle.labels)
    for pair in free[rng.integers(len(free), size=(count, 2))]:
        ends = oracle.grid.to_metres(pair[:, ::-1] + rng.uniform(0.001, 0.999, (2, 2)))
        yield *ends.tolist(), oracle.labels[tuple(pair[0])] == oracle.labels[tuple(pair[1])]


def soak_api(plans="100000"):
    planner, tally, memory = Planner(GridMap.load(OFFICE)), Counter(), []
    for _, (grid, oracle) in zip(range(int(plans) // 100), changed_maps(), strict=False):
        planner.update(grid)
        fresh = Planner(grid)
        for k, (start, goal, connected) in enumerate(queries(oracle, 100)):
            try:
                plan = planner.plan(start, goal)
            except (NoPath, GoalOccupied):
                assert not connected, (start, goal)
                tally["no path"] += 1
                continue
            poses = plan.poses
            assert poses[0, :2].tolist() == start, (start, goal)
            assert math.dist(poses[-1, :2], goal) <= 0.1 * plan.goal_moved, (start, goal)
            beyond_way_out = poses[min(4, len(poses) - 1) :]  # the body may not fit off-centre
            assert oracle.cost_of(beyond_way_out) < math.inf, (start, goal)
            assert k % 10 or oracle.gaps(beyond_way_out).min() > 0.2198, (start, goal)
            assert k % 10 or np.array_equal(poses, fresh.plan(start, goal).poses), (start, goal)
            tally["paths"] += 1
        memory.append(megabytes())
    print(dict(tally), "MB by tenths:", memory[:: max(len(memory) // 10, 1)])


def soak_node(minutes="20", first_seed="0"):
    """The tests' simulated robot, in one world after another, through one live node."""
    from support.robot import Simulation
    from support.ros import NodeDriver, running

    tally = Counter()
    memory = []
    with running(NodeDriver) as driver:
        driver.begin()
        end = time.monotonic() + 60 * float(minutes)
        for seed in itertools.count(int(first_seed)):
            print(f"world {seed}", end="\r", flush=True)
            simulation = Simulation(np.random.default_rng(seed), driver)
            simulation.run(steps=60)
            driver.cancel()
            tally += simulation.tally + Counter(worlds=1)
            memory.append(megabytes(driver.process.pid))
            if time.monotonic() > end:
                break
    print(dict(tally), "MB by tenths:", memory[:: max(len(memory) // 10, 1)])


def idle_node(seconds="20"):
    """The share of a core that the node takes while nothing calls for a plan."""
    from support.ros import running

    def cpu_seconds(process):
        fields = Path(f"/proc/{process}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")  # user and system

    def measure(title, tf_rate):
        before = cpu_seconds(peer.process.pid)
        began = time.monotonic()
        ticks = int(float(seconds) * tf_rate)
        for tick in range(ticks):
            peer.send_tf("map", "base_link", (-13, -8))
            time.sleep(max(0, began + tick / tf_rate - time.monotonic()))
        time.sleep(max(0, began + float(seconds) - time.monotonic()))
        share = (cpu_seconds(peer.process.pid) - before) / (time.monotonic() - began)
        print(f"{title}: {share:.1%} of a core, with numpy {np.__version__}", flush=True)

    with running() as peer:
        peer.start("planner_node")
        peer.send_map(GridMap.load(OFFICE))
        peer.until(lambda: "Ready" in peer.log)
        peer.idle(2)
        measure("a map only", 0)
        peer.send_tf("map", "base_link", (-13, -8))
        measure("TF at 100 Hz", 100)
        peer.send("goal_pose", peer.stamped((13, 8)))
        measure("TF at 100 Hz, and a goal that the robot waits to drive to", 100)
        assert "Planned" in peer.log


def write_big_bag(folder, gigabytes="2"):
    """Ten minutes in the office, nearly all camera and lidar, to time replay on."""
    from gridplan_ros.bags.writer import BagWriter, transform_message
    from support.bags import BEGIN, SECOND, Tape, write

    grid, tape = GridMap.load(OFFICE), Tape()
    bag, planner, ticks = BagWriter(tape), Planner(grid, guide="none"), 30_000
    image = b"\0\1\0\0" + rng.bytes(int(float(gigabytes) * 1e9 * 5 / ticks))
    trips = (trip for trip in queries(Oracle(grid, Parameters()), ticks) if trip[2])

    def messages():
        bag.write_map("/map", BEGIN, "map", grid)
        for tick in range(ticks):
            now = BEGIN + tick * SECOND // 50
            bag.write("/tf", now, transform_message(now, "map", "base_link", (0, 0, 0)))
            if tick % 250 == 0:
                bag.write_path("/plan", now, "map", planner.plan(*next(trips)[:2]).poses)
            if tick % 5 == 0:
                tape.write(
                    ("/camera" if tick % 10 else "/lidar", "acme_msgs/msg/Secret"), now, image
                )
            yield from tape.messages
            tape.messages.clear()

    for storage in ("mcap", "sqlite3"):
        write(Path(folder) / storage, messages(), storage)


if __name__ == "__main__":
    modes = {"api": soak_api, "node": soak_node, "idle": idle_node, "bag": write_big_bag}
    modes[sys.argv[1]](*sys.argv[2:])

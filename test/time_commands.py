"""Wall time and peak memory of whole commands: python test/time_commands.py MAP.yaml"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GOALS = 20


def write_bag(map_file, folder):
    """The map and GOALS recorded plans across it. Prints the last one's ends as flags."""
    import numpy as np

    from gridplan_benchmarks.workloads import site_queries
    from gridplan_ros import GridMap, Planner
    from gridplan_ros.bags.writer import BagWriter
    from support.bags import BEGIN, SECOND, Tape, write

    planner = Planner(GridMap.load(map_file), guide="none")
    tape = Tape()
    bag = BagWriter(tape)
    bag.write_map("/map", BEGIN, "map", planner.grid)
    for k, (start, goal) in enumerate(site_queries(planner, GOALS, np.random.default_rng(0), 0.5)):
        bag.write_path("/plan", BEGIN + (k + 1) * SECOND, "map", planner.plan(start, goal).poses)
    write(Path(folder), tape.messages, "mcap")
    print("--start", *start, "--goal", *goal)


def measure(name, *arguments, repeats=3):
    best = []
    for _ in range(repeats):
        began = time.perf_counter()
        command = [sys.executable, "-m", "gridplan_ros.cli", *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        best.append((time.perf_counter() - began, usage.ru_maxrss // 1024, status))
    seconds, megabytes, status = min(best)
    print(f"{name:16}{seconds:8.2f} s{megabytes:6} MB{'  failed' * bool(status)}", flush=True)


def time_commands(map_file):
    with tempfile.TemporaryDirectory() as out:
        # In a process of its own, since a child's peak memory starts at its parent's.
        bag = f"{out}/bag"
        ends = subprocess.check_output([sys.executable, __file__, map_file, bag], text=True).split()
        measure("--help", "--help")
        measure("plan", "plan", map_file, *ends)
        measure("plan --plot", "plan", map_file, *ends, "--plot", f"{out}/plan.png")
        measure("replay", "replay", bag)
        measure("replay --html", "replay", bag, "--html", f"{out}/report.html")
        measure("tune", "tune", map_file, "-o", f"{out}/site.onnx", repeats=1)


if __name__ == "__main__":
    (write_bag if sys.argv[2:] else time_commands)(*sys.argv[1:])

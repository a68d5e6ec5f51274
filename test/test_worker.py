"""The plugin's Nav2-free C++, compiled here, with the real Python worker behind it."""

import contextlib
import math
import os
import re
import stat
import subprocess
import sys
import time
from dataclasses import fields
from pathlib import Path

import numpy as np
import psutil
import pytest

from gridplan_ros import Planner
from gridplan_ros.maps.grid import CostGrid
from gridplan_ros.nav2.block import DEFAULTS, FROM_THE_COSTMAP, NOT_UNDER_NAV2
from gridplan_ros.nav2.wire import MEMORY_DESCRIPTOR, SOCKET_DESCRIPTOR, Failure
from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.sweep import SweepOracle
from support import ROOT, constant_guide
from support.processes import ends
from support.smac_blocks import MIXED, OF_HYBRID
from support.vehicles import CAR, box

INSCRIBED = 253
LETHAL = 254
UNKNOWN = 255
START = (1.0, 1.0, 0.3)
GOAL = (9.0, 1.0, -2.0)


def floor(*boxes, width=10.0, height=6.0):
    """Costs in cells of 0.05 m, with boxes (left, bottom, right, top, cost) in metres."""
    costs = np.zeros((round(height * 20), round(width * 20)), np.uint8)
    for *sides, cost in boxes:
        left, bottom, right, top = (round(side * 20) for side in sides)
        costs[bottom:top, left:right] = cost
    return costs


WALLED = floor((5, 0, 5.2, 4, LETHAL))


def setting(name, value):
    kind = "text" if isinstance(value, str) else type(value).__name__
    return " ".join(map(str, [name, kind, *(value if kind == "list" else [value])]))


class Refused(Exception):
    def __init__(self, kind, text):
        super().__init__(text)
        self.kind = Failure(int(kind))


class Driver:
    """The process that stands where the planner server would."""

    def __init__(self, process, folder):
        self.process = process
        self.folder = folder
        self.declared = self.answer()

    @property
    def worker(self):
        (child,) = psutil.Process(self.process.pid).children()
        return child

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def send(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def answer(self):
        verdict, *words = self.process.stdout.readline().split()
        if verdict != "ok":
            raise Refused(words[0], " ".join(words[1:]))
        return words

    def ask(self, *words):
        self.send(*words)
        return self.answer()

    def set(self, name, value):
        self.ask("set", setting(name, value))

    def costmap(self, costs, resolution=0.05, origin=(0, 0)):
        costs.tofile(self.folder / "costs")
        self.ask("costmap", self.folder / "costs", *costs.shape[::-1], resolution, *origin)

    def plan(self, *poses, cancel_after=1e6):
        words = self.ask("plan", cancel_after, *np.ravel(poses or (START, GOAL)))
        return np.array(words, float).reshape(-1, 3)

    def failure(self, *poses, **options):
        with pytest.raises(Refused) as refused:
            self.plan(*poses, **options)
        return refused.value


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = tmp_path_factory.mktemp("cpp") / "drive_worker"
    names = ("shared_memory", "worker_client", "worker_process")
    sources = [ROOT / "test/support/drive_worker.cpp", *(ROOT / f"cpp/{n}.cpp" for n in names)]
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread"]
    subprocess.run(["c++", *flags, f"-I{ROOT / 'cpp'}", *sources, "-o", built], check=True)
    return built


@pytest.fixture
def start(program, tmp_path):
    with contextlib.ExitStack() as stack:

        def started(python=sys.executable, block=None, **options):
            log = stack.enter_context((tmp_path / "log").open("w"))
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            command = [program, python, *(setting(*pair) for pair in (block or {}).items())]
            process = subprocess.Popen(command, text=True, **pipes, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return Driver(process, tmp_path)

        yield started


@pytest.fixture
def driver(start):
    driver = start()
    driver.costmap(WALLED)
    return driver


def test_the_path_is_the_librarys_on_every_level_shape_and_origin(driver):
    rng = np.random.default_rng(0)
    for height, width, resolution in ((60, 90, 0.1), (300, 200, 0.05), (200, 300, 0.05), (9, 9, 1)):
        coarse = rng.integers(0, 253, (height // 9 + 1, width // 9 + 1), dtype=np.uint8)
        costs = np.kron(coarse, np.ones((9, 9), np.uint8))[:height, :width].copy()
        x, y = rng.uniform(-500, 500, 2)
        poses = (x + 1, y + 1, 0.5), (x + width * resolution - 1, y + height * resolution - 1, -1)
        driver.costmap(costs, resolution, (x, y))
        library = Planner(CostGrid(costs, resolution, (x, y, 0)), **DEFAULTS, robot_radius=0)
        assert np.array_equal(driver.plan(*poses), library.plan(*poses).poses)


def test_each_request_sees_the_costmap_and_footprint_of_its_moment(driver):
    assert driver.plan()[:, 1].max() > 4
    driver.costmap(floor())
    assert driver.plan()[:, 1].max() == pytest.approx(1)
    driver.costmap(floor(), origin=(2, 0))  # a rolling window moves on, and its cells stay the same
    assert driver.failure().kind == Failure.START_OUTSIDE
    driver.costmap(WALLED)
    for half_width in (0.2, 0.6):
        driver.ask("footprint", 1, half_width, 1, -half_width, -1, -half_width, -1, half_width)
        x, y, _ = driver.plan((1.5, 1.5, 0), (8.5, 1.5, 0)).T
        assert np.hypot(x - 5.1, y - 4).min() > half_width


def test_a_smac_hybrid_block_outlasts_changes_refusals_and_its_worker(start):
    driver = start(block=OF_HYBRID)
    driver.costmap(WALLED)
    driver.ask("footprint", *np.ravel(CAR["footprint"]))

    def drives(radius, reverses):
        steering = {"minimum_turning_radius": radius, "allow_reverse": reverses}
        robot = Parameters(**CAR | steering, inflate=False)
        poses = driver.plan((2.5, 3.0, 0), (1.5, 3.0, 0))
        verdict = SweepOracle(CostGrid(WALLED, 0.05), robot).verdict(poses)
        return verdict.is_drivable and (verdict.reversed_length > 0) == reverses

    assert drives(0.8, reverses=False)
    for name, value in (("tolerance", 0.1), ("max_iterations", 9), ("cost_penalty", 1)):
        driver.set(name, value)
        assert drives(0.8, reverses=False)
    for name, value, cause in [
        ("allow_reverse", True, "would stay False, since the block has motion_model_for_search"),
        ("cost_travel_multiplier", 5.0, "since the block has cost_penalty"),
        ("minimum_turning_radius", 0.0, "would stay 0.4"),
        ("motion_model_for_search", "MOORE", "ambiguous"),
        ("allow_reverse_expansion", True, "ambiguous"),
    ]:
        with pytest.raises(Refused, match=cause):
            driver.set(name, value)
    driver.set("minimum_turning_radius", 1.0)
    assert drives(1.0, reverses=False)
    driver.set("motion_model_for_search", "REEDS_SHEPP")
    worker = driver.worker
    worker.kill()
    assert ends(worker)
    assert drives(1.0, reverses=True)
    driver.set("motion_model_for_search", "")
    assert drives(1.0, reverses=False)
    driver.set("allow_reverse", True)
    assert drives(1.0, reverses=True)
    assert driver.log.count("angle_quantization_bins") == 1


def test_an_ambiguous_block_is_refused(start):
    with pytest.raises(Refused, match=r"ambiguous.*rotation_penalty"):
        start(block=MIXED)


def test_a_guide_is_judged_for_the_costmap_s_robot(driver):
    with pytest.raises(Refused, match="it is for a vehicle"):
        driver.set("guide", "vehicle_attention_unet")
    driver.ask("footprint", *np.ravel(CAR["footprint"]))
    driver.set("guide", "vehicle_attention_unet")
    assert driver.plan(START, (8, 3, 0))[-1] == pytest.approx((8, 3, 0))
    driver.set("guide", "attention_unet")
    driver.plan(START, (8, 3, 0))
    assert "attention_unet is for round robots, so the formula is used" in driver.log


def test_the_log_names_the_robot_when_it_is_prepared_for_and_when_it_changes(driver):
    def robots():
        return re.findall("Planning for (.*)", driver.log)

    angles = np.arange(16) * math.tau / 16
    circle = 0.1 * np.column_stack([np.cos(angles), np.sin(angles)])
    driver.ask("circle", *np.ravel(circle + 0.1 * np.sign(circle)))
    driver.ask("prepare")
    assert robots() == ["a disc of radius 0.20 m that turns on the spot."]
    driver.set("tolerance", 0.1)
    driver.plan()
    driver.ask("footprint", *np.ravel(CAR["footprint"]))
    for radius in (0, 0, 0.8, 0.8):
        driver.set("minimum_turning_radius", radius)
        driver.plan(START, (8, 3, 0))
    car = "a vehicle: a polygon of 4 corners, 0.90 by 0.50 m, that"
    assert robots()[1:] == [
        f"{car} turns on the spot and drives forwards only.",
        f"{car} has a turning radius of 0.8 m and drives forwards only.",
    ]


def test_the_log_says_once_that_a_disc_overhangs_a_zone(driver):
    angles = np.arange(16) * math.tau / 16
    driver.ask("circle", *np.ravel(0.3 * np.column_stack([np.cos(angles), np.sin(angles)])))
    driver.plan()
    assert "overhangs" not in driver.log
    # A filter's zone has no inscribed band, unlike the wall that shows this costmap to be inflated.
    wall = (0, 5.6, 10, 6, INSCRIBED), (0, 5.9, 10, 6, LETHAL)
    driver.costmap(floor((5, 0, 5.5, 2, LETHAL), (5, 2.3, 5.5, 6, LETHAL), *wall))
    for _ in range(3):
        driver.plan()
    assert driver.log.count("the body overhangs a keep-out zone") == 1


def test_a_change_gives_the_path_that_a_new_worker_would(start):
    changed = start()
    changed.costmap(WALLED)
    block = {
        "tolerance": 0.1,
        "pose_spacing": 0.2,
        "minimum_turning_radius": 0.6,
        "unknown_cost": 9,
    }
    for length, (name, value) in zip((0, 0.4, 0.4, 0.7), block.items(), strict=True):
        changed.set(name, value)
        changed.ask("footprint", *np.ravel(box(length, length / 2, length)))
        changed.plan(START, (8, 3, 0))
    new = start(block=block)
    new.costmap(WALLED)
    new.ask("footprint", *np.ravel(box(0.7, 0.35, 0.7)))
    assert np.array_equal(changed.plan(START, (8, 5, 1)), new.plan(START, (8, 5, 1)))


def test_the_log_says_once_how_far_each_goal_was_moved(driver):
    driver.costmap(floor((4, 1, 6, 5, LETHAL)))
    driver.plan()
    goals = np.array([(4.3, 2, 0), (5.9, 4, 0)])
    for drift in np.arange(0, 0.8, 0.1):
        last = [driver.plan(START, goal + np.array([0, drift, 0]))[-1] for goal in goals]
    moves = [float(metres) for metres in re.findall(r"tolerance moved it (\S+) m", driver.log)]
    assert moves == pytest.approx(abs(last - goals)[:, 0], abs=0.02)


def test_a_vehicle_s_failure_says_where_it_gets_stuck(driver):
    driver.ask("footprint", *np.ravel(CAR["footprint"]))
    driver.set("minimum_turning_radius", 0.8)
    facing_the_wall = (4.2, 1.0, 0)
    assert "cannot steer past (4.2" in str(driver.failure(facing_the_wall, GOAL))
    driver.costmap(floor((5, 0, 5.2, 6, LETHAL)))
    assert "the thinnest barrier is at (5." in str(driver.failure(START, (8, 3, 0)))


def test_previews_never_change_an_answer(driver):
    for costs in (WALLED, floor(), np.zeros((0, 0), np.uint8), floor(width=12), WALLED):
        driver.costmap(costs)
        driver.ask("preview")
        if costs.size:
            assert (driver.plan()[:, 1].max() > 4) == (costs is WALLED)
    worker = driver.worker
    worker.suspend()
    for costs in (floor(width=12), floor()):  # the second finds the worker still busy
        driver.costmap(costs)
        driver.ask("preview")
    worker.resume()
    assert driver.plan()[:, 1].max() < 4
    assert driver.failure(START, (11, 1, 0)).kind == Failure.GOAL_OUTSIDE
    worker.kill()
    assert ends(worker)
    driver.costmap(WALLED)
    driver.ask("preview")
    assert driver.plan()[:, 1].max() > 4


def test_via_points_are_passed_in_turn_facing_along_the_path(driver):
    path = driver.plan(START, (2, 5, 3.0), (8, 5, 3.0), GOAL)
    passed = [np.flatnonzero((path[:, :2] == point).all(1))[0] for point in ((2, 5), (8, 5))]
    assert passed == sorted(passed)
    assert abs(path[passed[0], 2]) < 0.5
    assert (tuple(path[0]), tuple(path[-1])) == (START, GOAL)
    assert np.hypot(*np.diff(path[:, :2], axis=0).T).max() <= 0.05 + 1e-9


def test_routes_stay_steady_leg_by_leg_while_the_goals_wobble(driver):
    driver.costmap(floor((3, 2, 4, 4, LETHAL), (7, 2, 8, 4, LETHAL)))
    sides = set()
    for wobble in np.random.default_rng(1).uniform(-0.01, 0.01, (20, 3)):
        stops = [(x, 3 + dy, 0) for x, dy in zip((1, 5.5, 9.5), wobble, strict=True)]
        sides.add(tuple(driver.plan(*stops[k : k + 2])[:, 1].mean() > 3 for k in (0, 1)))
    assert len(sides) == 1


def test_failures_have_the_kinds_that_let_recoveries_run(driver):
    assert driver.failure((-1, 1, 0), GOAL).kind == Failure.START_OUTSIDE
    assert driver.failure(START, (math.nan, 1, 0)).kind == Failure.GOAL_OUTSIDE
    for sides in ((5, 0, 5.2, 6), (7, 0, 10, 3), (0, 0, 3, 3)):  # a wall; on the goal; on the start
        driver.costmap(floor((*sides, LETHAL)))
        assert driver.failure().kind == Failure.NO_PATH
    driver.costmap(np.zeros((0, 0), np.uint8))
    assert driver.failure().kind == Failure.OTHER
    driver.costmap(WALLED)
    assert len(driver.plan())
    driver.set("max_planning_time", 1e-7)
    assert driver.failure().kind == Failure.TIMEOUT


def test_parameters_come_from_the_declaration_and_change(driver):
    left_out = {f.name for f in fields(Parameters)} - set(driver.declared)
    assert left_out == {*FROM_THE_COSTMAP, *NOT_UNDER_NAV2}
    driver.costmap(floor((5, 0, 5.2, 6, UNKNOWN)))
    assert driver.plan()[-1, 2] == GOAL[2]
    driver.set("use_final_approach_orientation", True)
    assert driver.plan()[-1, 2] == pytest.approx(0, abs=0.1)
    driver.set("pose_spacing", 1)  # a whole number will do for a float
    assert len(driver.plan()) < 20
    driver.set("allow_unknown", False)
    assert driver.failure().kind == Failure.NO_PATH
    driver.set("use_astar", True)
    assert "no effect on this planner: use_astar" in driver.log
    for name, value, cause in [
        ("tolerance", -1.0, "tolerance must be from"),
        ("tolerance", [0.5, 2.0], r"not \[0.5, 2.0\]"),
        ("allow_unknown", "yes", "must be of type bool"),
        ("guide", "missing.onnx", "cannot use the guide"),
        ("lattice_filepath", "diff.json", "not a file of Smac's primitives"),
    ]:
        with pytest.raises(Refused, match=cause):
            driver.set(name, value)


def test_a_guide_file_that_vanishes_fails_only_until_it_is_back(driver, tmp_path):
    file = Path(constant_guide(tmp_path / "site.onnx", np.ones((1, 8, 40, 40))))
    driver.set("guide", str(file))
    moved = file.rename(tmp_path / "away")
    assert "site.onnx" in str(driver.failure())
    moved.rename(file)
    assert len(driver.plan())


def test_a_dead_or_hung_worker_fails_one_request_and_is_replaced(driver):
    driver.set("use_final_approach_orientation", True)
    path = driver.plan()

    idle = driver.worker
    idle.kill()
    assert ends(idle)
    assert np.array_equal(driver.plan(), path)

    busy = driver.worker
    busy.suspend()
    driver.send("plan", 1e6, *START, *GOAL)
    time.sleep(1)  # for the request to reach it
    busy.kill()
    with pytest.raises(Refused, match="ended by signal 9"):
        driver.answer()
    assert np.array_equal(driver.plan(), path)

    driver.set("worker_timeout", 1.5)
    hung = driver.worker
    hung.suspend()
    assert driver.failure().kind == Failure.TIMEOUT
    assert not hung.is_running()
    assert np.array_equal(driver.plan(), path)


def test_a_cancel_is_answered_at_once_and_its_reply_never_reaches_the_next_request(driver):
    worker = driver.worker
    worker.suspend()
    assert driver.failure(cancel_after=0).kind == Failure.CANCELLED
    assert driver.failure(cancel_after=0).kind == Failure.CANCELLED
    assert Path(f"/proc/{worker.pid}/fd/{MEMORY_DESCRIPTOR}").read_bytes()[0] == 1
    worker.resume()
    assert tuple(driver.plan(START, (2, 2, 0))[-1]) == (2, 2, 0)
    assert driver.worker == worker

    worker.suspend()  # and if it dies over a cancelled request, the next one is not to blame
    assert driver.failure(cancel_after=0).kind == Failure.CANCELLED
    worker.kill()
    assert len(driver.plan())


@pytest.mark.parametrize("ending", ["normally", "killed", "killed while the worker hangs"])
def test_the_worker_never_outlives_the_server(driver, ending):
    worker = driver.worker
    if "hangs" in ending:
        worker.suspend()
    if "killed" in ending:
        driver.process.kill()
    else:
        driver.process.stdin.close()
    assert ends(worker)


def test_the_worker_has_only_nameless_channels_and_nothing_of_the_servers(start, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('the current folder was searched')")
    with (tmp_path / "device").open("w") as device:
        driver = start(cwd=tmp_path, pass_fds=[device.fileno()], start_new_session=True)
    worker = driver.worker
    opened = {
        int(link.name): str(link.readlink()) for link in Path(f"/proc/{worker.pid}/fd").iterdir()
    }
    assert str(tmp_path / "device") not in opened.values()
    assert opened[MEMORY_DESCRIPTOR].startswith("/memfd:")
    assert stat.S_IMODE(Path(f"/proc/{worker.pid}/fd/{MEMORY_DESCRIPTOR}").stat().st_mode) == 0o600
    assert [(c.fd, c.laddr) for c in worker.net_connections("all")] == [(SOCKET_DESCRIPTOR, "")]
    assert not any("rcl" in Path(mapped.path).name for mapped in worker.memory_maps())
    assert os.getpgid(worker.pid) != os.getpgid(driver.process.pid)  # out of Ctrl-C's reach


def test_a_wrong_python_is_named(start, tmp_path):
    with pytest.raises(Refused, match=r"cannot run the Python '.*nowhere': No such file"):
        start(tmp_path / "nowhere")
    with pytest.raises(Refused, match="it is not a program that can be run"):
        start(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    for path, missing in (("", "gridplan_ros"), (str(ROOT), "numpy")):
        with pytest.raises(Refused, match=f"bare/bin/python.* No module named '{missing}'"):
            start(tmp_path / "bare/bin/python", env={"PYTHONPATH": path})

import json
import os
import signal
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest

from gridplan_ros import GridMap, NoPath, Planner
from gridplan_ros.base.kernel_cache import WRITTEN_FOLDER
from gridplan_ros.cli import main
from gridplan_ros.parameters import Parameters, TripParameters
from gridplan_ros.world.parameters import FrameParameters
from support import OFFICE, ROOT, SHARED_MAPS, constant_guide, length_of

PLAN = ["plan", str(OFFICE), "--start", "-1.3e1", "-8", "--goal", "13", "8", "1"]


def json_of(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)


def test_plan_gives_what_the_api_gives(tmp_path, capsys):
    result = json_of(capsys, *PLAN, "--robot-radius", 0.3, "--plot", tmp_path / "p.png")
    plan = Planner(GridMap.load(OFFICE), robot_radius=0.3).plan((-13, -8), (13, 8, 1))
    assert (result["poses"], result["length"], result["cost"]) == (
        plan.poses.tolist(),
        plan.length,
        plan.cost,
    )
    assert result["stats"]["route_expansions"] == plan.stats.route_expansions
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--goal", "99", "0"], "GoalOutsideMap"),
        (["--goal", "1"], "(x, y)"),
        (["--goal", "-inf", "0"], "finite"),
        (["--guide", str(OFFICE)], "office.yaml"),
        (["--tolerance", "-1"], "tolerance"),
        (["--plot", str(OFFICE.with_suffix(".png"))], "an input"),
        (["--plot", "no/such/folder.png"], "folder"),
    ],
)
def test_a_failure_is_one_line(capsys, more, cause):
    assert main(PLAN + more) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error


def test_several_goals_give_a_route_through_them_all(tmp_path, capsys):
    result = json_of(capsys, *PLAN, "--goal", -7, 8, "--plot", tmp_path / "p.png")
    legs = Planner(GridMap.load(OFFICE)).plan_through((-13, -8), [(13, 8, 1), (-7, 8)])
    points = [pose[:2] for pose in result["poses"]]
    assert (points[0], points[len(legs[0].poses) - 1], points[-1]) == ([-13, -8], [13, 8], [-7, 8])
    assert [leg["length"] for leg in result["legs"]] == [leg.length for leg in legs]
    assert result["length"] == pytest.approx(length_of(np.array(points)))
    assert result["stats"]["route_expansions"] == sum(leg.stats.route_expansions for leg in legs)


@pytest.mark.parametrize(
    "line",
    [
        "plan m.yaml --goal 1 1 --start 0 0 --start 2 2",
        "plan m.yaml --goal 1 1 --start 0 0 --guide none --guide pix2pix",
        "plan m.yaml --goal 1 1 --start 0 0 --inflate --no-inflate",
        "bench m.yaml --robot-radius 0.22 --robot-radius=0.3",
        "replay bag --csv a.csv --csv b.csv",
        "replay bag --min-success 1 --min-success 0",
        "tune m.yaml -o a.onnx --output b.onnx",
    ],
)
def test_a_repeated_flag_never_drops_a_value(capsys, line):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert "given twice" in capsys.readouterr().err


def test_help_is_light_and_planning_needs_neither_ros_nor_torch():
    loaded = "print(sorted({{{}}} & set(sys.modules)))"
    helped = (
        "import sys; from gridplan_ros.cli import main\ntry: main(['plan', '--help'])\nfinally: "
    )
    assert python(helped + loaded.format("'numpy', 'numba', 'yaml'")).stdout.endswith("[]\n")
    planned = f"import sys; from gridplan_ros.cli import main; main({PLAN}); "
    assert python(planned + loaded.format("'torch', 'rclpy', 'numba'")).stdout.endswith(
        "['numba']\n"
    )


def test_onnx_runtime_keeps_no_telemetry(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(WRITTEN_FOLDER))  # so that no kernel is new
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    assert python("from gridplan_ros.guide.model import Guide; Guide('pix2pix')").returncode == 0
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == []


def test_telemetry_is_switched_off_before_a_session_if_onnx_runtime_was_imported_first():
    # The environment's switch stays set, or this import would itself report to Microsoft.
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    done = python("""
import onnxruntime as ort
session, disable = ort.InferenceSession, ort.disable_telemetry_events
ort.InferenceSession = lambda *given: print("session") or session(*given)
ort.disable_telemetry_events = lambda: print("off") or disable()
from gridplan_ros.guide.model import Guide
Guide("attention_unet")
""")
    assert done.stdout.split() == ["off", "session"]


def test_training_without_torch_says_what_to_install():
    done = python(
        "import sys; sys.modules['torch'] = None; "
        "from gridplan_ros.cli import main; sys.exit(main(['reproduce', 'a']))"
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "[train]" in done.stderr


def test_no_kernel_is_left_to_compile_after_the_warm_up():
    code = f"""
import numpy as np
from gridplan_ros import GridMap, Planner, PlanningError
from gridplan_ros.compiling.warm_up import warm_up
import gridplan_ros.planner, numba, sys
warm_up(print)
kernels = [k for name, m in list(sys.modules.items()) if name.startswith("gridplan_ros")
           for k in vars(m).values() if isinstance(k, numba.core.dispatcher.Dispatcher)]
before = [len(k.signatures) for k in kernels]
grid, rng, plan = GridMap.load({str(OFFICE)!r}), np.random.default_rng(0), None
planner = Planner(grid, guide="pix2pix", cost_travel_multiplier=3)
read_only = np.frombuffer(grid.occupancy.tobytes(), np.int8).reshape(412, -1)
planner.update(GridMap(read_only, 0.05, (-15, -10, 0.1)))
solved = 0
for start in rng.uniform(-9, 9, (200, 2)):
    try:
        plan = planner.plan(start, (13, 8) if rng.random() < 0.5 else start[::-1], plan)
        planner.heat_map(start, (13, 8))
        solved += 1
    except PlanningError:
        pass
assert solved > 50, solved
print([k.__name__ for k, n in zip(kernels, before) if len(k.signatures) != n])
"""
    done = python(code)
    assert done.stdout.endswith("[]\n"), done.stdout + done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_command_cleanly(tmp_path, number):
    command = [
        sys.executable,
        "-m",
        "gridplan_ros.cli",
        "tune",
        OFFICE,
        "-o",
        tmp_path / "site.onnx",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.stderr.read(1)  # its progress bar
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert not list(tmp_path.iterdir())


def test_a_signal_inside_a_kernel_is_a_clean_stop():
    done = python(f"""
import os, signal, threading, numpy as np
from gridplan_ros import GridMap, Planner
from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.base.signals import Stopped, stoppable
warm_up(str)
grid, stops = GridMap.load({str(OFFICE)!r}), 0
for delay in np.random.default_rng(0).uniform(0, 0.003, 300):
    try:
        with stoppable():
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGTERM)).start()
            while True:
                Planner(grid).plan((-13, -8), (13, 8))
    except Stopped:
        stops += 1
print(stops)
""")
    assert (done.returncode, done.stdout) == (0, "300\n"), done.stderr


def test_a_stopped_replay_leaves_no_half_of_a_bag(tmp_path, monkeypatch):
    monkeypatch.setattr(Planner, "cost_of", lambda *_: signal.raise_signal(signal.SIGTERM))
    bag = ROOT / "examples" / "office_run"
    assert main(["replay", str(bag), "--bag-out", str(tmp_path / "out")]) == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_bench_judges_every_planner_on_the_same_queries(tmp_path, capsys):
    outputs = [word for kind in ("csv", "html") for word in (f"--{kind}", tmp_path / f"b.{kind}")]
    arguments = [
        "bench",
        OFFICE,
        "--queries",
        12,
        "--any-length",
        "--plot",
        tmp_path / "b.png",
        *outputs,
    ]
    result = json_of(capsys, *arguments)
    rows = {row["planner"]: row for row in result["overall"]}
    assert list(rows) == ["exact A*", "attention_unet", "unguided", "weighted 1.5", "pyastar2d"]
    assert len({row["solved"] for row in rows.values()}) == 1
    assert [row["wrong"] for row in rows.values()] == [None, 0, 0, 0, None]
    assert 1 <= rows["unguided"]["unsmoothed_mean"] < 1.01
    assert rows["attention_unet"]["fewer"] > 2
    assert len((tmp_path / "b.csv").read_text().splitlines()) == 1 + 5 * 12
    again = json_of(capsys, *arguments)
    assert [q.get("cost") for q in again["queries"]] == [q.get("cost") for q in result["queries"]]


def refused(_):
    raise NoPath("a fault")


@pytest.mark.parametrize(
    "fault",
    [lambda poses: poses[1:], lambda poses: poses[:-1], lambda poses: poses[[0, -1]], refused],
    ids=["starts late", "ends early", "crosses walls", "misses"],
)
def test_bench_counts_each_kind_of_wrong_answer(capsys, monkeypatch, fault):
    true_plan = Planner.plan

    def faulty_plan(*query):
        plan = true_plan(*query)
        return replace(plan, poses=fault(plan.poses))

    monkeypatch.setattr("gridplan_benchmarks.command.warm_up", lambda *_: None)
    monkeypatch.setattr(Planner, "plan", faulty_plan)
    rows = json_of(capsys, "bench", OFFICE, "--queries", 3)["overall"]
    assert [row["wrong"] for row in rows[1:4]] == [3, 3, 3]


def test_bench_takes_a_guide_for_each_map(tmp_path, capsys):
    constant_guide(tmp_path / "examples.onnx", np.ones((1, 8, 40, 40)))
    result = json_of(capsys, "bench", OFFICE, "--queries", 5, "--guide", tmp_path / "{map}.onnx")
    assert result["maps"][1]["planner"].endswith("{map}.onnx")
    file = tmp_path / "examples.onnx"
    named = json_of(capsys, "bench", OFFICE, "--queries", 5, "--guide", file)
    assert result["maps"][1]["expansions"] == named["maps"][1]["expansions"]


def test_bench_holds_the_exact_search_to_a_scenario_file(tmp_path, capsys):
    (tmp_path / "a.map").write_text("type octile\nheight 3\nwidth 4\nmap\n.@..\n.@..\n....\n")
    lines = (f"0 a.map 4 3 0 0 3 0 {length}\n" for length in (5 + 2**0.5, 6))
    (tmp_path / "a.map.scen").write_text("version 1\n" + "".join(lines))
    exact = [q for q in json_of(capsys, "bench", tmp_path)["queries"] if q["planner"] == "exact A*"]
    assert [q["wrong"] for q in exact] == [False, True]


@pytest.mark.parametrize("file", sorted(SHARED_MAPS.glob("movingai/*.scen")), ids=lambda f: f.stem)
def test_moving_ai_scenarios(capsys, file):
    for row in json_of(capsys, "bench", file, "--queries", 10)["overall"]:
        assert (row["solved"], row["wrong"] or 0) == (10, 0)


def test_the_other_suites_measure_everything(tmp_path, capsys):
    flags = ["--suite", "changes", "--queries", 2, "--html", tmp_path / "page.html"]
    (row,) = json_of(capsys, "bench", OFFICE, *flags)["changes"]
    assert "update and replan" in (tmp_path / "page.html").read_text("utf-8")
    assert np.isfinite([value for value in row.values() if not isinstance(value, str)]).all()
    rows = json_of(capsys, "bench", OFFICE, "--suite", "ros", "--queries", 2)["ros"]
    assert [row["samples"] for row in rows] == [2, 2]


def test_the_reference_table_is_the_declaration():
    """After a change of a parameter, paste the lines that this test shows."""
    page = (ROOT / "docs" / "parameters.md").read_text()
    for kind in (Parameters, FrameParameters, TripParameters):
        for f in fields(kind):
            limits = "{} to {}".format(*f.metadata["limits"]) if f.metadata["limits"] else ""
            default = str(f.default).lower()
            assert f"| `{f.name}` | {default} | {limits} | {f.metadata['doc']} |" in page

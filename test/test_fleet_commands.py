"""Commands on cost matrices, failures, partial paths, masks and unseen maps."""

import csv
import json
import math

import numpy as np
import pytest
from PIL import Image

from gridplan_benchmarks import unseen
from gridplan_ros import GridMap, Planner
from gridplan_ros.cli import main
from gridplan_ros.reports import plots
from gridplan_ros.reports.metrics import is_drivable
from gridplan_ros.robots.outlines import outline_poses
from support import OFFICE, room
from support.bags import drive, write

BAG = OFFICE.with_name("office_run")
ACROSS = ["--start", 1, 1, "--goal", 9, 1]


def saved(folder, name, grid):
    Image.fromarray(np.where(grid.occupancy[::-1], 0, 254).astype(np.uint8)).save(
        folder / f"{name}.png"
    )
    (folder / f"{name}.yaml").write_text(
        f"image: {name}.png\nresolution: 0.05\norigin: [0, 0, 0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.1\n"
    )
    return folder / f"{name}.yaml"


@pytest.fixture
def narrow_door(tmp_path):
    return saved(tmp_path, "door", room(10, 6, (5, 0, 5.1, 4), (5, 4.3, 5.1, 6)))


@pytest.fixture
def plotted(monkeypatch):
    """The points of each labelled line of the last figure that was saved."""
    lines = {}
    save = plots.save

    def keep(figure, file):
        lines.update({line.get_label(): line.get_xydata() for line in figure.axes[0].lines})
        save(figure, file)

    monkeypatch.setattr(plots, "save", keep)
    return lines


def run(capsys, *arguments):
    code = main(list(map(str, arguments)))
    return code, *capsys.readouterr()


def test_a_failure_writes_its_json_and_its_plot(tmp_path, capsys, narrow_door, plotted):
    flags = ["--json", "--plot", tmp_path / "p.png"]
    code, out, error = run(capsys, "plan", narrow_door, *ACROSS, *flags)
    result = json.loads(out)
    assert (code, result["error"][:7]) == (1, "NoPath:")
    assert error.splitlines()[-1] == f"gridplan plan: error: {result['error']}"
    assert result["gap"] == pytest.approx(0.3, abs=0.03)
    assert result["blockage"] == pytest.approx([5.05, 4.15], abs=0.1)
    assert plotted["blockage"].tolist() == [result["blockage"]]
    assert plotted["nearest reachable"].tolist() == [result["nearest"]]
    assert "path" not in plotted
    assert (tmp_path / "p.png").exists()
    code, out, _ = run(capsys, "plan", narrow_door, "--start", "nan", 1, "--goal", 9, 1, *flags)
    assert (code, json.loads(out)["nearest"]) == (1, None)


def test_a_partial_path_is_never_passed_off_as_arrival(tmp_path, capsys, narrow_door, plotted):
    command = ["plan", narrow_door, "--allow-partial"]
    _, out, _ = run(capsys, *command, *ACROSS, "--plot", tmp_path / "p.png")
    assert "The goal is not reached" in out
    assert plotted["goal"].tolist() == [[9, 1]]
    assert plotted["end of partial path"][0, 0] < 5
    result = json.loads(run(capsys, *command, *ACROSS, "--goal", 2, 2, "--json")[1])
    assert (result["partial"], len(result["legs"])) == (True, 1)

    (tmp_path / "q.csv").write_text("start_x,start_y,goal_x,goal_y\n1,1,9,1\n1,1,2,2\n")
    flags = ["--queries", tmp_path / "q.csv", "--csv", tmp_path / "o.csv"]
    assert run(capsys, *command, *flags)[0] == 1
    rows = csv.DictReader((tmp_path / "o.csv").read_text().splitlines())
    assert [(r["success"], r["partial"]) for r in rows] == [("False", "True"), ("True", "False")]

    bag = write(tmp_path / "run", drive(wall_cells=120))
    code, out, _ = run(capsys, "replay", bag, "--allow-partial", "--min-success", 1, "--json")
    cut_off = json.loads(out)["queries"][1]
    assert (code, cut_off["success"], cut_off["partial"]) == (3, False, True)
    assert cut_off["length"] > 3


def test_a_vehicles_body_is_drawn_and_its_path_is_swept(tmp_path, capsys, monkeypatch):
    cart = [[0.5, 0.2], [0.5, -0.2], [-0.2, -0.2], [-0.2, 0.2]]
    vehicle = ["--footprint", cart, "--minimum-turning-radius", 0.5, "--guide", "formula"]
    figures = []
    monkeypatch.setattr(plots, "save", lambda figure, _: figures.append(figure))
    site = saved(tmp_path, "site", room())
    ends = ["--start", 1, 1, 0, "--goal", 8, 4, math.pi / 2]
    assert run(capsys, "plan", site, *ends, *vehicle, "--plot", tmp_path / "p.png")[0] == 0
    first, *_, last = (path.vertices[:4] for path in figures[0].axes[0].collections[0].get_paths())
    np.testing.assert_allclose(first, np.add(cart, (1, 1)), atol=1e-6)
    np.testing.assert_allclose(last, [(8 - y, 4 + x) for x, y in cart], atol=1e-6)
    bag = write(tmp_path / "run", drive())
    _, out, _ = run(capsys, "replay", bag, *vehicle, "--json", "--html", tmp_path / "r.html")
    assert [query["drivable"] for query in json.loads(out)["queries"]] == [True] * 3
    assert '"body":[[0.5,0.2],' in (tmp_path / "r.html").read_text("utf-8")
    sideways = np.array([(1, 1, 0), (1, 2, 0.0)])
    assert is_drivable(Planner(room(), footprint=cart, guide="none"), sideways) is False


def test_a_turn_on_the_spot_is_drawn_at_the_headings_between():
    spin = np.array([(1, 1, 3.0), (1, 1, -1.5), (1, 1, 0.0)])
    yaws = outline_poses(spin, np.array([(1.0, 0), (0, 1), (0, -1)]))[:, 2]
    np.testing.assert_allclose(yaws, np.linspace(3, 2 * math.pi, 4))


def test_a_keepout_mask_is_an_input_of_every_command(tmp_path, capsys):
    mask = saved(tmp_path, "mask", room())
    (tmp_path / "s.csv").write_text("x,y\n-13,-8\n")
    for *command, flag in (
        ["plan", OFFICE, *ACROSS, "--plot"],
        ["costs", OFFICE, tmp_path / "s.csv", "--csv"],
        ["bench", OFFICE, "--plot"],
        ["replay", BAG, "--html"],
        ["tune", OFFICE, "-o"],
    ):
        for file in (mask, mask.with_suffix(".png")):
            code, _, error = run(capsys, *command, flag, file, "--keepout", mask)
            assert (code, error.endswith("it is an input\n")) == (1, True), command


def test_costs_writes_a_matrix_of_named_stations(tmp_path, capsys, narrow_door):
    stations = tmp_path / "s.csv"
    stations.write_text("Name;X;Y\ndock;1;1\n=lab, east;4;5\nbeyond;9;1\n")
    code, out, error = run(capsys, "costs", narrow_door, stations)
    header, *rows = csv.reader(out.splitlines())
    assert (code, header) == (0, ["station", "dock", "'=lab, east", "beyond"])
    assert [row[0] for row in rows] == header[1:]
    cost = Planner(GridMap.load(narrow_door)).plan((1, 1), (4, 5)).cost
    wanted = [[0, cost, math.inf], [cost, 0, math.inf], [math.inf, math.inf, 0]]
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), wanted, rtol=0.03)
    assert "4 of 9 pairs have no path" in error
    _, text, _ = run(capsys, "costs", narrow_door, stations, "--json", "-o", tmp_path / "m.csv")
    assert json.loads(text)["stations"][1] == "=lab, east"
    assert json.loads(text)["costs"][2] == [None, None, 0]
    assert (tmp_path / "m.csv").read_text().splitlines() == out.splitlines()
    stations.write_text("name,x,y\ndock,1,1\nmoon,99,1\n")
    code, out, error = run(capsys, "costs", narrow_door, stations)
    assert (code, out, "station 'moon'" in error) == (1, "", True)


def test_the_costs_suite_notices_a_matrix_that_is_off(capsys, monkeypatch):
    command = ["bench", OFFICE, "--suite", "costs", "--queries", 5, "--guide", "none", "--json"]
    (row,) = json.loads(run(capsys, *command)[1])["costs"]
    assert (row["stations"], row["wrong"], row["asymmetry"], row["over_3_percent"]) == (5, 0, 0, 0)
    true_costs = Planner.costs
    monkeypatch.setattr(Planner, "costs", lambda *given: true_costs(*given) * (1 + np.tri(5) / 5))
    (row,) = json.loads(run(capsys, *command)[1])["costs"]
    assert (row["asymmetry"], row["over_3_percent"]) == (pytest.approx(0.2), 10)


def test_the_simulated_robot_knows_only_what_its_laser_has_seen():
    ends = np.array([(1.0, 5.0), (23.0, 5.0)])
    dead_end = room(24, 10, (8, 3, 20, 3.1), (8, 7, 20, 7.1), (20, 3, 20.1, 7.1))
    parameters = unseen.POLICIES["free"].parameters | {"guide": "none"}
    in_the_open = unseen.drive(room(24, 10), ends, parameters, grows=False, most=100)
    assert (in_the_open.error, in_the_open.driven) == (None, pytest.approx(22, abs=0.01))
    lured = unseen.drive(dead_end, ends, parameters, grows=False, most=100)
    assert lured.error is None
    assert lured.driven > Planner(dead_end).plan(*ends).length + 6  # 4 m in, and back out
    refused = unseen.drive(dead_end, ends, parameters, grows=True, most=100)
    assert refused.error.startswith("GoalOutsideMap")
    led = unseen.drive(dead_end, ends, parameters | {"allow_partial": True}, grows=True, most=100)
    assert (led.error, 0 < led.partial_scans < led.scans) == (None, True)


def test_the_unseen_suite_drives_every_policy(tmp_path, capsys):
    site = saved(tmp_path, "site", room(10, 6, (5, 0, 5.1, 4)))
    _, out, _ = run(capsys, "bench", site, "--suite", "unseen", "--queries", 1, "--json")
    rows = json.loads(out)["overall"]
    assert [(row["policy"], row["arrived"]) for row in rows] == [(p, 1) for p in unseen.POLICIES]
    assert all(0.9 < row["detour"] < 3 for row in rows)


def test_the_costs_command_says_which_stations_were_moved(tmp_path, capsys, narrow_door):
    stations = tmp_path / "stations.csv"
    stations.write_text("name,x,y\ndock,1,1\nrack,4.925,2.025\n")
    _, text, error = run(capsys, "costs", narrow_door, stations, "--json")
    result = json.loads(text)
    assert result["moved"] == {"rack": pytest.approx(0.15)}
    assert result["costs"][1][1] == 0
    assert "Station 'rack' is blocked, so it was moved by up to 0.15 m." in error


def test_the_plan_command_says_that_the_body_overhangs(tmp_path, capsys):
    lane = saved(tmp_path, "lane", room(10, 6, (3, 0, 7, 6), (3, 1, 7, 1.1, 0)))
    command = ["plan", saved(tmp_path, "open", room()), *ACROSS, "--keepout", lane]
    assert "overhangs a keep-out zone" in run(capsys, *command)[1]
    assert json.loads(run(capsys, *command, "--json")[1])["overhangs"]

"""In every command and report, the guide that is named is the one that ran."""

import csv
import json
import shutil

import numpy as np
import pytest

from gridplan_ros.cli import main
from gridplan_ros.guide.model import FOR_VEHICLES, SHIPPED
from gridplan_ros.search.lattice.learned import LearnedRater
from support import OFFICE, constant_guide
from support.bags import drive, write
from support.vehicles import CAR

A_CAR = ["--footprint", CAR["footprint"], "--minimum-turning-radius", 0.8, "--allow-reverse"]
NETWORK = "vehicle_attention_unet"


@pytest.fixture
def inferences(monkeypatch):
    """The tiles of a map that a vehicle's network has rated. Its trial at loading is no map's."""
    tiles, factors = [], LearnedRater.factors

    def counted(rater, levels):
        tiles.extend([levels] * bool(levels.any()))
        return factors(rater, levels)

    monkeypatch.setattr(LearnedRater, "factors", counted)
    return tiles


@pytest.fixture(params=["bench", "replay", "plan"])
def command(request, tmp_path):
    queries = tmp_path / "q.csv"
    queries.write_text("start_x,start_y,start_yaw,goal_x,goal_y,goal_yaw\n-13,-8,3,13,8,-2\n")
    source = OFFICE.with_name("office_run") if request.param == "replay" else OFFICE
    return [request.param, source, "--queries", 3 if request.param == "bench" else queries]


def label(row):
    return row.get("planner") or row["guide"]


def result_of(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    out, error = capsys.readouterr()
    return json.loads(out), error


@pytest.mark.parametrize(
    "flags, ran",
    [
        ([], "formula"),
        (["--guide", SHIPPED["pix2pix"]], "formula"),
        (["--guide", NETWORK], NETWORK),
    ],
    ids=["default", "round robot's file", "vehicle's network"],
)
def test_a_vehicle_s_reports(command, flags, ran, inferences, tmp_path, capsys):
    table, page = tmp_path / "o.csv", tmp_path / "o.html"
    result, _ = result_of(capsys, *command, *A_CAR, *flags, "--csv", table, "--html", page)
    assert bool(inferences) == (ran == NETWORK)
    rows = result["queries"] + result.get("summary", []) + result.get("maps", [])
    rows += csv.DictReader(table.read_text().splitlines())
    assert set(map(label, rows)) == {ran}
    text = page.read_text("utf-8")
    assert f">{ran}<" in text
    assert "pix2pix" not in text and "attention_unet" not in text.replace(NETWORK, "")


def test_names_for_one_guide_run_once_and_the_user_is_told(tmp_path, capsys):
    bag = write(tmp_path / "run", drive())
    flags = [f"--guide={name}" for name in ("attention_unet", "exact", "Formula", "NONE")]
    result, error = result_of(capsys, "replay", bag, *A_CAR, *flags)
    assert [(row["guide"], row["queries"]) for row in result["summary"]] == [
        ("formula", 3),
        ("none", 3),
    ]
    assert error.count("so this vehicle gets 'formula'") == 2


def test_a_vehicle_has_a_guide_for_each_map(tmp_path, capsys, inferences):
    file = shutil.copy(FOR_VEHICLES[NETWORK], tmp_path / "examples.onnx")
    flags = ["--queries", 3, "--guide", tmp_path / "{map}.onnx"]
    result, _ = result_of(capsys, "bench", OFFICE, *A_CAR, *flags)
    assert inferences and label(result["maps"][0]) == str(file)


@pytest.mark.parametrize("suite", ["changes", "costs"])
def test_the_other_suites_have_a_guide_for_each_map(tmp_path, capsys, suite):
    file = constant_guide(tmp_path / "examples.onnx", np.ones((1, 8, 40, 40)))
    flags = ["--suite", suite, "--queries", 2, "--guide", tmp_path / "{map}.onnx"]
    assert list(map(label, result_of(capsys, "bench", OFFICE, *flags)[0][suite])) == [file]


@pytest.mark.parametrize(
    "flags, cause",
    [(["--guide", NETWORK], "it is for a vehicle"), ([*A_CAR, "--guide", "nought"], "nought")],
)
def test_a_guide_that_cannot_run_is_refused(command, flags, cause, capsys):
    assert main([*map(str, command + flags)]) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error

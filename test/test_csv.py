import csv
import json
import math

import pytest

from gridplan_ros import GridMap, Planner
from gridplan_ros.cli import main
from gridplan_ros.errors import CsvError
from gridplan_ros.reports.csv_files import read_queries, read_stations
from support import OFFICE

HEADER = "name,start_x,start_y,goal_x,goal_y,goal_yaw\n"
CLEAN = HEADER + "café,-13.5,-8.25,13,8,1.5\n#2,-7,8,6.5,-8.125,\n"
QUERIES = [("café", (-13.5, -8.25), (13, 8, 1.5)), ("#2", (-7, 8), (6.5, -8.125))]


def saved(folder, text):
    (folder / "q.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / "q.csv"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        "Routes, March\n" + ",,,\n" + CLEAN.replace("\n", ",,\n\n,,,\n"),
        CLEAN + "# checked on site\n",
        CLEAN.replace("#2", HEADER + "#2"),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(HEADER, "Label,Start X (m),startY,GOAL-X,y_goal,Goal heading [rad]\n"),
        "goal_y,note,goal_x,id,start_y,start_x,goal_yaw\n"
        '8,"a, b",13,café,-8.25,-13.5,1.5\n-8.125,,6.5,#2,8,-7\n',
    ],
    ids=range(13),
)
def test_files_as_people_save_them(tmp_path, text):
    assert read_queries(saved(tmp_path, text)) == QUERIES


def test_stations_with_units_and_with_no_names(tmp_path):
    file = saved(tmp_path, "Station;X (mm);Y (cm);Yaw (°)\ndock;1500;-250;90\n;0;0,5;\n")
    assert read_stations(file) == [("dock", (1.5, -2.5, math.pi / 2)), ("2", (0, 0.005))]
    with pytest.raises(CsvError, match="line 3: a second station is named 'a'"):
        read_stations(saved(tmp_path, "name,x,y\na,1,1\na,2,2\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "header line with the columns start_x, start_y, goal_x, goal_y"),
        ("1,1,9,1\n", "header line"),
        (HEADER, "no lines below"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.replace("6.5", "six"), "line 3, column 'goal_x': 'six'"),
        (CLEAN.replace("6.5", "nan"), "line 3, column 'goal_x': 'nan'"),
        (CLEAN.replace("6.5", ""), "line 3, column 'goal_x': it is empty"),
        (CLEAN.replace(".", ","), "line 2 has more cells"),
        (HEADER + 'a,1,1,"1,234",1,\n', "'1,234' is not a plain number"),
        (CLEAN.replace("café", '"café'), "quotes"),
        (CLEAN.replace("name", "Goal X"), "could both be goal x"),
        (CLEAN.replace("goal_x", "goal_x_px"), "'px' in its name"),
        (CLEAN + "Total,-20.5,-0.25,19.5,-0.125,1.5\n", "line 4 looks like a total"),
        (CLEAN.replace("1.5\n", "90\n"), "90 is more than a full turn in radians"),
        (b" " * 20_000_001, "over 20 MB"),
    ],
    ids=range(16),
)
def test_a_bad_file_gets_one_line_with_its_cause(tmp_path, text, cause):
    with pytest.raises(CsvError, match=rf"q\.csv: .*{cause}"):
        read_queries(saved(tmp_path, text))


def test_plan_answers_every_query_of_a_file_and_fails_if_one_has_no_path(tmp_path, capsys):
    file = saved(tmp_path, CLEAN.replace("#2", "=out,0,0,99,0,\n#2"))
    command = ["plan", str(OFFICE), "--queries", str(file)]
    assert main([*command, "--json", "--csv", str(tmp_path / "out.csv")]) == 1
    out, error = capsys.readouterr()
    assert error.endswith("1 of 3 queries have no path to their goal\n")
    first, failed, last = json.loads(out)["queries"]
    planner = Planner(GridMap.load(OFFICE))
    for result, (name, start, goal) in zip((first, last), QUERIES, strict=True):
        assert (result["name"], result["poses"]) == (name, planner.plan(start, goal).poses.tolist())
    assert (failed["success"], failed["error"].partition(":")[0]) == (False, "GoalOutsideMap")
    lines = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    assert (lines[1]["name"], float(lines[2]["length"])) == ("'=out", last["length"])
    assert read_queries(tmp_path / "out.csv")[::2] == QUERIES
    saved(tmp_path, CLEAN)
    assert main(command) == 0
    assert "café" in capsys.readouterr().out


@pytest.mark.parametrize(
    "flags", ["", "--start 1 1", "--queries q.csv --goal 1 1", "--start 1 1 --goal 2 2 --csv o.csv"]
)
def test_plan_needs_either_ends_or_a_file(capsys, flags):
    with pytest.raises(SystemExit, match="2"):
        main(["plan", "m.yaml", *flags.split()])
    assert "--queries" in capsys.readouterr().err

"""Replay of bags that hold no goals: queries from the driven track, from a file, or at random."""

import json

import numpy as np
import pytest

from gridplan_ros.bags.track import Track
from gridplan_ros.bags.writer import BagWriter
from gridplan_ros.cli import main
from gridplan_ros.errors import BagError
from gridplan_ros.replay import ReplayOptions, replay
from support import OFFICE, room
from support.bags import BEGIN, SECOND, Tape, drive, teleoperated, write

# Round the wall by a wide way of 16 m, a rest, and then 3 m straight on.
TOUR = [(1, 1, 3), (1, 5, 0), (9, 5, 0), (9, 1, 3), (6, 1, 3)]


def ends_of(report):
    ends = [result.ends for result in report.queries]
    return np.array([(e.start_x, e.start_y, e.goal_x, e.goal_y) for e in ends])


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"publish": "amcl_pose"},
        {"publish": "slam_out_pose"},
        {"publish": "odom"},
        {"base": "base_footprint"},
        {"home": "/r1/"},
        {"home": ""},  # as ROS 1 often records names
        {"lag": 2 * SECOND},
        {"lag": BEGIN - 50 * SECOND},
    ],
    ids=str,
)
def test_with_no_goals_the_driven_track_gives_the_queries(tmp_path, how):
    storage = "ros1" if how.get("home") == "" else "mcap"
    report = replay(write(tmp_path / "run", teleoperated(TOUR, **how), storage), ReplayOptions())
    assert report.facts["query_source"] == "track"
    np.testing.assert_allclose(ends_of(report), [(1, 1, 9, 1), (9, 1, 6, 1)], atol=0.12)
    wide, straight = report.queries
    assert (wide.source, wide.at_s) == ("track", pytest.approx(3, abs=0.4))
    assert wide.recorded.length == pytest.approx(16, abs=0.3)
    assert 10 < wide.ours.length < 12
    assert wide.cost_ratio == wide.ours.cost / wide.recorded.cost < 0.8
    assert straight.cost_ratio == pytest.approx(1, abs=0.03)


def test_a_leg_is_planned_on_the_map_that_slam_had_made_by_its_end(tmp_path):
    first_map, *poses = teleoperated(TOUR)
    tape = Tape()
    BagWriter(tape).write_map("/map", BEGIN, "map", room(3, 3))
    grown = (*first_map[:2], BEGIN + 30 * SECOND, first_map[3])
    messages = sorted([*tape.messages, grown, *poses], key=lambda message: message[2])
    report = replay(write(tmp_path / "run", messages), ReplayOptions())
    assert [result.error for result in report.queries] == [None, None]


def test_a_time_span_picks_legs_and_never_falls_back_on_random_queries(tmp_path):
    bag = write(tmp_path / "run", teleoperated(TOUR))
    later = replay(bag, ReplayOptions(span=(10, 100)))
    np.testing.assert_allclose(ends_of(later), [(9, 1, 6, 1)], atol=0.12)
    with pytest.raises(BagError, match="no queries in the chosen time"):
        replay(bag, ReplayOptions(span=(500, 600)))
    with pytest.raises(BagError, match="no goals or plans"):
        replay(bag, ReplayOptions(queries="recorded"))


def test_a_stream_of_poses_is_not_taken_for_goals(tmp_path):
    bag = write(tmp_path / "run", teleoperated(TOUR, publish="lidar_fix"))
    guessed = replay(bag, ReplayOptions())
    assert guessed.facts["query_source"] == "random"
    assert "--pose-topic" in guessed.facts["queries_from"]
    assert len(replay(bag, ReplayOptions(picks={"pose": "lidar_fix"})).queries) == 2


def test_the_example_bags_track_joins_the_same_places_as_its_goals():
    bag = OFFICE.with_name("office_run")
    driven, recorded = (
        ends_of(replay(bag, ReplayOptions(queries=q))) for q in ("track", "recorded")
    )
    np.testing.assert_allclose(driven, recorded, atol=0.15)


def legs_along(xs):
    track = Track()
    legs = [leg for k, x in enumerate(xs) for leg in track.add(k * SECOND // 5, (x, 0.0, 0.0))]
    return [tuple(leg.poses[[0, -1], 0].round()) for leg in legs + track.finish()]


def go(start, end):
    return list(np.linspace(start, end, round(abs(end - start) / 0.125) + 1))


@pytest.mark.parametrize(
    ("xs", "legs"),
    [
        (go(0, 4) + [4] * 5 + go(4, 8), [(0, 8)]),
        (go(0, 4) + [4] * 15 + go(4, 8), [(0, 4), (4, 8)]),
        (go(0, 0.5) + [0.5] * 15 + go(0.5, 8), [(0, 8)]),
        (go(0, 5) + go(5, 0), [(0, 5), (5, 0)]),
        (go(0, 3) + go(20, 23), [(0, 3), (20, 23)]),
        ([0, 0.5, 1.5, 3.5, 7, 12], [(0, 12)]),
        ([0, 0.05, -0.05] * 100, []),
    ],
    ids=["pause", "stop", "nudge", "there and back", "relocalised", "fast vehicle", "jitter"],
)
def test_where_a_track_is_split(xs, legs):
    assert legs_along(xs) == legs


def test_a_robot_that_stands_still_gives_seeded_random_queries(tmp_path, capsys):
    bag = write(tmp_path / "run", teleoperated([(1, 1, 5)]))
    assert main(["replay", str(bag), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["query_source"], result["summary"][0]["success"]) == ("random", 1)
    assert "never drove" in result["queries_from"]
    first, again, other = (
        ends_of(replay(bag, ReplayOptions(queries=4, seed=s))) for s in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()
    assert np.hypot(*(first[:, :2] - first[:, 2:]).T).min() > 4


def test_random_queries_on_a_costmap_stay_out_of_unknown_space(tmp_path):
    tape = Tape()
    BagWriter(tape).write_map(
        "/global_costmap/costmap", BEGIN, "map", room(10, 6, (4, 0, 10, 6, -1))
    )
    report = replay(write(tmp_path / "run", tape.messages), ReplayOptions())
    assert ends_of(report)[:, ::2].max() < 4


def test_a_csv_file_is_planned_on_the_last_map_and_is_never_overwritten(tmp_path, capsys):
    bag = write(tmp_path / "run", drive())  # a wall appears after 2 s
    file = tmp_path / "q.csv"
    file.write_text("name,start_x,start_y,goal_x,goal_y\nacross,1,1,9,1\nout,1,1,99,1\n")
    command = ["replay", str(bag), "--queries", str(file)]
    assert main([*command, "--json", "--bag-out", str(tmp_path / "ours")]) == 0
    result = json.loads(capsys.readouterr().out)
    across, out = result["queries"]
    assert (result["query_source"], across["name"], across["length"] > 10) == (
        "csv",
        "across",
        True,
    )
    assert out["error"].startswith("GoalOutsideMap")
    assert replay(tmp_path / "ours", ReplayOptions()).queries[0].cost_ratio == pytest.approx(1)
    early = replay(bag, ReplayOptions(queries=file, span=(0, 1)))
    assert early.queries[0].ours.length == pytest.approx(8)
    assert main([*command, "--csv", str(file)]) == 1
    assert "an input" in capsys.readouterr().err

import csv
import json
import shutil
import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridplan_ros import Planner
from gridplan_ros.bags.types import GRID, PATH, STORE
from gridplan_ros.bags.writer import BagWriter, build, header_at, pose_message
from gridplan_ros.cli import main
from gridplan_ros.errors import BagError
from gridplan_ros.replay import ReplayOptions, replay
from gridplan_ros.reports.records import as_row
from gridplan_ros.world.cdr import with_poses, without_cells, without_poses
from support import OFFICE, ROOT, room
from support.bags import BEGIN, FORMATS, Tape, drive, write

AROUND_THE_WALL = Planner(room(10, 6, (5, 0, 5.1, 4))).plan((1, 1), (9, 1)).length


def rows_of(path, **options):
    return [as_row(result) for result in replay(path, ReplayOptions(**options)).queries]


def check_whole(path, **options):
    rows = rows_of(path, **options)
    assert [r["source"] for r in rows] == ["goal", "goal", "plan"]
    assert [r["length"] for r in rows] == pytest.approx([8, AROUND_THE_WALL, 3])
    assert [r["recorded_length"] for r in rows] == [10, None, 3]
    assert rows[0]["cost_ratio"] == pytest.approx(0.8)
    assert rows[0]["recorded_turning"] == pytest.approx(2 * np.arctan2(3, 4))


@pytest.mark.parametrize("storage", FORMATS)
def test_every_format_whole_alone_and_without_metadata(tmp_path, storage):
    bag = write(
        tmp_path / "run #1?" if "ros1" in storage else tmp_path / "run",
        drive("/r1", filler=1),
        storage,
    )
    check_whole(bag)
    if bag.is_dir():
        bag = bag.rename(tmp_path / "run #1?")
        check_whole(next(bag.glob("run*")))
        (bag / "metadata.yaml").unlink()
        check_whole(bag)
        assert "metadata.yaml" in replay(bag, ReplayOptions()).notes[0]


@pytest.mark.parametrize("storage", FORMATS)
def test_a_bag_cut_short_gives_what_can_be_read(tmp_path, storage):
    bag = write(tmp_path / "run", drive(filler=12), storage)
    file = next(bag.glob("run*")) if bag.is_dir() else bag
    data = file.read_bytes()
    file.write_bytes(data[: len(data) * 3 // 4])
    report = replay(bag, ReplayOptions())
    assert [(r.ours.length, r.recorded.length) for r in report.queries] == [(pytest.approx(8), 10)]
    assert "damaged" in report.notes[0]
    file.write_bytes(data[:9])
    with pytest.raises(BagError, match="no readable messages"):
        rows_of(bag)


def test_hostile_metadata_is_passed_over(tmp_path):
    bag = write(tmp_path / "run", drive())
    merges = [f"a{k + 1}: &a{k + 1} {{<<: [{', '.join([f'*a{k}'] * 9)}]}}" for k in range(12)]
    for text in ("[" * 100_000, "\n".join(["a0: &a0 {x: 1}", *merges])):
        (bag / "metadata.yaml").write_text(text)
        check_whole(bag)


def test_messages_still_in_a_write_ahead_log_count(tmp_path):
    whole = write(tmp_path / "run", drive(), "sqlite3") / "run.db3"
    database = sqlite3.connect(whole, isolation_level=None)
    rows = database.execute("SELECT * FROM messages WHERE id > 3").fetchall()
    database.execute("DELETE FROM messages WHERE id > 3")
    database.execute("PRAGMA journal_mode=WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
    lost = shutil.copytree(whole.parent, tmp_path / "lost")
    database.close()
    before = {f: f.read_bytes() for f in lost.iterdir()}
    check_whole(lost)
    assert {f: f.read_bytes() for f in lost.iterdir()} == before


def test_a_split_bag(tmp_path):
    (tmp_path / "all").mkdir()
    for k, message in enumerate(drive()):
        part = write(tmp_path / f"run_{k + 5}", [message])
        shutil.move(next(part.glob("*.mcap")), tmp_path / "all")
    check_whole(tmp_path / "all")


def test_a_simulators_clock(tmp_path):
    check_whole(write(tmp_path / "run", drive(lag=BEGIN - 50 * 10**9)))


def test_an_offset_still_uses_the_earlier_map(tmp_path):
    rows = rows_of(write(tmp_path / "run", drive()), span=(2.5, 3.5))
    assert [r["length"] for r in rows] == pytest.approx([AROUND_THE_WALL])


def test_two_robots_need_a_choice(tmp_path):
    bag = write(tmp_path / "run", sorted(drive("/a") + drive("/b"), key=lambda m: m[2]))
    with pytest.raises(BagError, match="/a/map or /b/map; pick one with --map-topic"):
        rows_of(bag)
    with pytest.raises(BagError, match="choices: /a/map, /b/map"):
        rows_of(bag, picks={"map": "/c/map"})
    check_whole(bag, picks={"map": "b/map"})


def test_nav2s_global_costmap_is_preferred_and_not_inflated_again(tmp_path):
    tape = Tape()
    for topic in ("/global_costmap/costmap", "/local_costmap/costmap"):
        BagWriter(tape).write_map(topic, BEGIN, "map", room(10, 6, (0, 1.3, 10, 1.4)))
    report = replay(write(tmp_path / "run", tape.messages + drive()), ReplayOptions())
    assert report.facts["topics"]["map"] == "/global_costmap/costmap"
    assert report.queries[1].ours.cost == pytest.approx(8)


def test_no_map_bad_messages_and_a_stale_pose(tmp_path):
    messages = drive()
    bag = write(tmp_path / "mapless", messages[1:])
    with pytest.raises(BagError, match="no map"):
        rows_of(bag)
    assert rows_of(bag, grid=room())[1]["length"] == pytest.approx(8)
    del messages[6]  # the second goal's transform
    messages[1:1] = [(topic, kind, BEGIN + 1, data[:30]) for topic, kind, _, data in messages]
    report = replay(write(tmp_path / "broken", messages), ReplayOptions())
    assert [r.ours.success for r in report.queries] == [True, True]  # the plan supplies the ends
    assert "skipped 1 on /map: they cannot be decoded" in report.notes
    assert "s old" in rows_of(write(tmp_path / "stale", messages[:-1]))[-1]["error"]


def test_outputs_keep_names_as_text_and_harm_no_input(tmp_path, capsys):
    bag = write(tmp_path / "run", drive("/<script>")).rename(tmp_path / "<b>run")
    guide = shutil.copy(
        ROOT / "gridplan_ros/guide/models/attention_unet.onnx", tmp_path / "=1+1.onnx"
    )
    outputs = ["--csv", "o.csv", "--html", "o.html", "--bag-out", "ours", "--json"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        assert main(["replay", str(bag), "--guide", guide.name, "--guide", "none", *outputs]) == 0
    queries = json.loads(capsys.readouterr().out)["queries"]
    assert [q["length"] for q in queries[:2]] == pytest.approx([8, 8])
    lines = list(csv.DictReader((tmp_path / "o.csv").read_text().splitlines()))
    assert [line["guide"] for line in lines[:2]] == ["'=1+1.onnx", "none"]
    page = (tmp_path / "o.html").read_text()
    assert "/&lt;script&gt;/map" in page
    assert "<b>run" not in page
    assert [r["cost_ratio"] for r in rows_of(tmp_path / "ours")] == pytest.approx([1, 1, 1])
    for flag, target in (
        ("--csv", bag / "metadata.yaml"),
        ("--html", bag / "run.mcap"),
        ("--bag-out", bag),
    ):
        assert main(["replay", str(bag), flag, str(target)]) == 1
        assert "will not write" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("--min-success=1", 0),
        ("--max-cost-ratio=1.1", 0),
        ("--max-cost-ratio=0.5", 3),
        ("--min-clearance=1.9", 3),
        ("--max-time-ms=0", 3),
    ],
)
def test_thresholds_on_the_example_bag(limit, code):
    assert main(["replay", str(OFFICE.with_name("office_run")), limit]) == code


@given(st.text("abc/", max_size=9), st.lists(st.text("xy", max_size=9), max_size=5))
def test_path_bytes_agree_with_a_real_serialiser(frame, frames):
    poses = np.arange(3.0 * len(frames)).reshape(-1, 3) / 7

    def serialised(names):
        stamped = [
            build("geometry_msgs/PoseStamped", header_at(5, n), pose_message(*p))
            for n, p in zip(names, poses, strict=False)
        ]
        return bytes(
            STORE.serialize_cdr(build("nav_msgs/Path", header_at(5, frame), stamped), PATH)
        )

    assert with_poses(serialised([]), poses) == serialised([frame] * len(frames))
    empty, read = without_poses(serialised(frames))
    assert empty == serialised([])
    np.testing.assert_allclose(read, poses)


@given(st.text("abc/", max_size=17), st.binary(max_size=9))
def test_map_bytes_agree_with_a_real_serialiser(frame, cells):
    head = header_at(5, frame)
    info = build("nav_msgs/MapMetaData", head.stamp, 0.05, 3, 3, pose_message(1.0, 2.0, 3.0))
    empty, full = (
        bytes(STORE.serialize_cdr(build("nav_msgs/OccupancyGrid", head, info, data), GRID))
        for data in (np.empty(0, np.int8), np.frombuffer(cells, np.int8))
    )
    assert without_cells(full + bytes(3)) == (empty, cells)

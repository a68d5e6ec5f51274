import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from gridplan_ros import GridMap, MapError
from gridplan_ros.evaluation.report import thumbnail
from gridplan_ros.maps import moving_ai
from support import SHARED_MAPS

YAML = """image: m.png
resolution: 0.05
origin: [1, 2, 0.5]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.25
"""
GREYS = np.array([[0, 50, 128, 205, 254]], np.uint8)


def load(folder, text=YAML, pixels=GREYS):
    Image.fromarray(pixels).save(folder / "m.png")
    (folder / "m.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return GridMap.load(folder / "m.yaml")


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (YAML, [100, 100, -1, -1, 0]),  # 205 stays unknown
        (YAML + "mode: scale", [100, 100, 62, 0, 0]),
        (YAML + "mode: Raw", [0, 50, -1, -1, -1]),
        (YAML.replace("negate: 0", "negate: True"), [0, 0, -1, 100, 100]),
    ],
)
def test_modes(tmp_path, text, cells):
    assert load(tmp_path, text).occupancy.tolist() == [cells]


def test_the_top_row_is_last_and_transparency_is_unknown(tmp_path):
    pixels = np.array([[[0, 0, 0, 255]], [[255, 255, 255, 254]], [[255] * 4]], np.uint8)
    assert load(tmp_path, pixels=pixels).occupancy.ravel().tolist() == [0, -1, 100]


def test_sixteen_bit_greys_are_scaled(tmp_path):
    assert load(tmp_path, pixels=GREYS.astype(np.uint16) * 257).occupancy.tolist() == [
        [100, 100, -1, -1, 0]
    ]


@pytest.mark.parametrize(
    "text",
    [
        YAML.replace("\n", "\r\n"),
        YAML.encode("utf-8-sig"),
        YAML.encode("utf-16"),
        f"# Lab\n\n{YAML}\n\n",
        YAML.replace("0.05", "5e-2"),
        YAML.replace("origin", "Origin"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    grid = load(tmp_path, text)
    assert (grid.resolution, grid.origin, grid.occupancy.tolist()) == (
        0.05,
        (1, 2, 0.5),
        [[100, 100, -1, -1, 0]],
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("m.png", "gone.png", "gone.png cannot be read"),
        ("m.png", "m.yaml", "cannot be read"),
        ("0.05", "0", "resolution"),
        ("0.05", "0,05", "resolution"),
        ("[1, 2, 0.5]", "[1, 2]", "origin"),
        ("[1, 2, 0.5]", "[1, nan, 0]", "origin"),
        ("0.65", "65", "occupied_thresh"),
        ("0.25", "0.9", "free_thresh"),
        ("negate: 0", "", "negate"),
        ("negate: 0", "mode: fancy", "mode"),
        ("[", "[[", "not a map's YAML"),
    ],
)
def test_a_bad_file_gets_one_line_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(MapError, match=cause) as caught:
        load(tmp_path, YAML.replace(old, new))
    assert "m.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("side", "cause"),
    [
        (10_960, "too large"),
        (12_000, "too large"),
        (90_000, "too large"),
        (10_000, "cannot be read"),
    ],
)
def test_an_oversized_or_cut_image_is_refused(tmp_path, side, cause):
    (tmp_path / "m.pgm").write_bytes(b"P5 %d %d 255\n" % (side, side) + bytes(100))
    with pytest.raises(MapError, match=cause):
        load(tmp_path, YAML.replace("m.png", "m.pgm"))


@pytest.mark.parametrize(
    "cells",
    [
        np.zeros(4, int),
        np.zeros((0, 4), int),
        [[0.5]],
        [[255]],
        [[0], [0, 0]],
        np.broadcast_to(np.int8(0), (20_000, 20_000)),
    ],
)
def test_bad_arrays(cells):
    with pytest.raises(MapError):
        GridMap(cells, 0.05)


@pytest.mark.parametrize(
    "file", sorted(SHARED_MAPS.glob("ros/*/*.yaml")), ids=lambda f: f.parent.name
)
def test_real_maps_follow_map_servers_rules(file):
    about = yaml.safe_load(file.read_text())
    rgb = np.asarray(Image.open(file.parent / about["image"]).convert("RGB"))[::-1]
    grey = np.rint(rgb @ (0.299, 0.587, 0.114))
    shade = grey.astype(np.float32) / 255  # single precision decides greys that lie on a threshold
    chance = shade if about["negate"] else 1 - shade
    wanted = np.select(
        [chance <= about["free_thresh"], chance >= about["occupied_thresh"]], [0, 100], -1
    )
    wanted[(grey == 205) & (wanted == 0) & (not about["negate"])] = -1
    if about.get("mode") == "raw":
        wanted = np.where(grey <= 100, grey, -1)
    np.testing.assert_array_equal(GridMap.load(file).occupancy, wanted)


MAP = "type octile\nheight 2\nwidth 3\nmap\n.@T\n..G\n"
SCEN = "version 1\n0\tmaps/a b.map\t3\t2\t0\t0\t2\t1\t3\n"


@pytest.mark.parametrize(
    "saved",
    [
        str,
        str.upper,
        lambda t: "\ufeff" + t.replace("\n", "\r\n\r\n"),
        lambda t: t.replace("\t", " "),
    ],
)
def test_moving_ai_files(tmp_path, saved):
    (tmp_path / "a b.map").write_text(saved(MAP))
    (tmp_path / "a b.map.scen").write_text(saved(SCEN))
    _, grid, scenarios = moving_ai.read_scenarios(tmp_path / "a b.map.scen")
    assert grid.occupancy.tolist() == [[0, 0, 0], [0, 100, 100]]
    assert scenarios == [((0.5, 1.5), (2.5, 0.5), 3)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("..G", "..", "line 6"),
        ("..G", ".x.", "line 6"),
        ("height 2", "", "header"),
        ("\t2\t1\t3", "\t7\t1\t3", "line 2"),
        ("\t1\t3", "", "line 2"),
    ],
)
def test_bad_moving_ai_files(tmp_path, old, new, cause):
    (tmp_path / "a b.map").write_text(MAP.replace(old, new))
    (tmp_path / "a.scen").write_text(SCEN.replace(old, new))
    with pytest.raises(MapError, match=cause):
        moving_ai.read_scenarios(tmp_path / "a.scen")


@given(seed=st.integers(0, 2**32))
def test_a_thumbnail_keeps_the_darkest_cell_under_each_pixel(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice([0, -1, 10, 50, 100], (rng.integers(1, 9), 1801), p=[0.8] + [0.05] * 4)
    greys = np.where(cells < 0, 205, (255 - cells * 2.55).astype(int))
    wanted = ndimage.minimum_filter(greys, 3, mode="constant", cval=255, origin=-1)[::3, ::3]
    np.testing.assert_array_equal(thumbnail(GridMap(cells, 1)), wanted)

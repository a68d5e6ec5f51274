import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from gridplan_ros import GridMap, MapError
from gridplan_ros.maps import moving_ai
from gridplan_ros.reports.gallery import thumbnail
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


def load_image(folder, name):
    (folder / "m.yaml").write_text(YAML.replace("m.png", name))
    return GridMap.load(folder / "m.yaml").occupancy.tolist()[0]


def in_mode(mode):
    if mode == "F":
        return Image.fromarray(GREYS / np.float32(255))
    if mode.startswith("I"):
        kind = {"I": "=i4", "I;16B": ">u2"}.get(mode, "<u2")
        return Image.frombytes(mode, (5, 1), (GREYS.astype(int) * 257).astype(kind).tobytes())
    through = {"La": "LA", "RGBa": "RGBA", "HSV": "RGB", "LAB": "RGB"}.get(mode, "L")
    return Image.fromarray(GREYS).convert(through).convert(mode, dither=Image.Dither.NONE)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("mode", sorted(set(Image.MODES) - {"La", "RGBa", "HSV", "I;16N"}))
def test_every_mode_that_a_file_can_hold_is_read_rightly_or_refused_by_name(tmp_path, mode):
    compression = "tiff_lzw" if mode == "YCbCr" else None  # Pillow 12 reads no plain YCbCr TIFF
    for suffix in ("png", "pgm", "tiff", "bmp"):
        with suppress(OSError, ValueError):  # the format does not have this mode
            in_mode(mode).save(tmp_path / f"image.{suffix}", compression=compression)
    names = [file.name for file in tmp_path.glob("image.*")]
    assert names
    for name in names:
        if cause := {"I": "32-bit", "LAB": "CIELAB"}.get(mode if name == "image.tiff" else ""):
            with pytest.raises(MapError, match=cause):
                load_image(tmp_path, name)
        else:
            wanted = [100, 100, 0, 0, 0] if mode == "1" else [100, 100, -1, -1, 0]
            assert load_image(tmp_path, name) == wanted, name


@pytest.mark.parametrize("pixel", [254.0, -1.0, np.nan])
def test_floating_point_pixels_must_run_from_0_to_1(tmp_path, pixel):
    Image.fromarray(np.array([[0, pixel]], np.float32)).save(tmp_path / "m.tiff")
    with pytest.raises(MapError, match="floating-point"):
        load_image(tmp_path, "m.tiff")


def test_a_deep_tiff_in_which_zero_is_white(tmp_path):
    in_mode("I;16").save(tmp_path / "m.tiff")
    black_is_zero, white_is_zero = (struct.pack("<HHIH", 262, 3, 1, value) for value in (1, 0))
    data = (tmp_path / "m.tiff").read_bytes()
    (tmp_path / "m.tiff").write_bytes(data.replace(black_is_zero, white_is_zero))
    assert load_image(tmp_path, "m.tiff") == [0, -1, -1, 100, 100]


PNG_GREY, PNG_RGB, PNG_PALETTE, PNG_GREY_ALPHA, PNG_RGB_ALPHA = 0, 2, 3, 4, 6


def write_png(folder, kind, bits, pixels, before=(), after=(), height=1):
    """One row of pixels, with further chunks before and after them."""
    samples = np.ravel(pixels)
    row = np.packbits(samples[:, None] >> np.arange(bits)[::-1] & 1).tobytes()
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", len(pixels), height, bits, kind, 0, 0, 0),
        *before,
        b"IDAT" + zlib.compress(b"\0" + row),
        *after,
        b"IEND",
    )
    framed = [struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks]
    (folder / "m.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def transparent_colour(*samples):
    return b"tRNS" + struct.pack(f">{len(samples)}H", *samples)


@pytest.mark.parametrize(
    ("bits", "channels"), [(1, 1), (2, 1), (4, 1), (8, 1), (16, 1), (8, 3), (16, 3)], ids=str
)
def test_only_a_pngs_transparent_colour_is_unknown_at_every_depth(tmp_path, bits, channels):
    white = 2**bits - 1
    cell_of = {0: 100, white: 0} | ({1: 100, white - 1: 0} if bits > 2 else {})
    pixels = [[grey] * channels for grey in cell_of]
    kind = PNG_GREY if channels == 1 else PNG_RGB
    for clear in cell_of:
        write_png(tmp_path, kind, bits, pixels, [transparent_colour(*[clear] * channels)])
        wanted = [-1 if grey == clear else cell for grey, cell in cell_of.items()]
        assert load_image(tmp_path, "m.png") == wanted, clear


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_a_transparent_colours_unused_bits_are_ignored(tmp_path, bits):
    write_png(tmp_path, PNG_GREY, bits, [0, 2**bits - 1], [transparent_colour(255)])
    assert load_image(tmp_path, "m.png") == [100, -1]


@pytest.mark.parametrize("bits", [8, 16])
def test_a_transparent_colour_must_match_in_every_channel(tmp_path, bits):
    white = 2**bits - 1
    pixels = white - np.eye(4, 3, dtype=int)
    write_png(tmp_path, PNG_RGB, bits, pixels, [transparent_colour(*pixels[1])])
    assert load_image(tmp_path, "m.png") == [0, -1, 0, 0]


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize(
    ("alphas", "cells"),
    [([0], [-1, 0]), ([255, 0], [100, -1]), ([255, 254], [100, -1]), ([255, 255], [100, 0])],
    ids=str,
)
def test_a_palettes_transparent_entries_are_unknown(tmp_path, bits, alphas, cells):
    palette = b"PLTE" + bytes([0, 0, 0, 255, 255, 255])
    write_png(tmp_path, PNG_PALETTE, bits, [0, 1], [palette, b"tRNS" + bytes(alphas)])
    assert load_image(tmp_path, "m.png") == cells


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(("kind", "colours"), [(PNG_GREY_ALPHA, 1), (PNG_RGB_ALPHA, 3)])
def test_a_pngs_alpha_channel_marks_unknown_cells(tmp_path, bits, kind, colours):
    full = 2**bits - 1
    greys_and_alphas = [(0, full), (full, full), (full, full // 2), (0, 0)]
    write_png(tmp_path, kind, bits, [[grey] * colours + [a] for grey, a in greys_and_alphas])
    assert load_image(tmp_path, "m.png") == [100, 0, -1, -1]


@pytest.mark.parametrize(
    "damage",
    [
        {"before": [transparent_colour(3, 3)]},
        {"before": [transparent_colour(3)], "height": 2},
        {"after": [transparent_colour(3)]},
    ],
    ids=["two greys", "a missing row", "after the pixels"],
)
def test_a_damaged_png_with_a_transparent_colour_is_refused(tmp_path, damage):
    write_png(tmp_path, PNG_GREY, 2, [0, 3], **damage)
    with pytest.raises(MapError, match=r"m\.png cannot be read"):
        load_image(tmp_path, "m.png")


def aliases(levels, each):
    lines = [f"a{k + 1}: &a{k + 1} [{', '.join([f'*a{k}'] * each)}]\n" for k in range(levels)]
    return "a0: &a0 x\n" + "".join(lines) + YAML.replace("0.05", f"*a{levels}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (aliases(10, 9), "aliases expanded"),
        (aliases(3, 9).replace(" x", " " + "x" * 100_000), "aliases expanded"),
        (aliases(2000, 1), "levels deep"),
        (YAML + "more: &a [*a]", "contains itself"),
        (YAML + "more: " + "[" * 400_000, "levels deep"),
        (YAML + "more:\n" + "- " * 400_000, "levels deep"),
        (YAML + "more: [" + "1," * 400_000, "10,000 values"),
        (YAML + "#" * 1_000_000, "over 1 MB"),
    ],
    ids=range(8),
)
def test_yaml_past_the_limits_is_refused(tmp_path, text, cause):
    with pytest.raises(MapError, match=cause):
        load(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        YAML.replace("\n", "\r\n"),
        YAML.encode("utf-8-sig"),
        YAML.encode("utf-16"),
        f"# Lab\n\n{YAML}\n\n",
        YAML.replace("0.05", "5e-2"),
        YAML.replace("origin", "Origin"),
        "cell: &cell 0.05\n" + YAML.replace("0.05", "*cell"),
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
        ("0.5]", "-nan]", "yaw in 'origin' is -nan.*put 0"),  # map_server refuses it too
        ("0.5]", ".NaN]", "yaw in 'origin' is .NaN"),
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
    np.testing.assert_array_equal(thumbnail(GridMap(cells, 1), 900), wanted)

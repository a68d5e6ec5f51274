"""The tile and its patches, against SciPy and against fresh ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from gridplan_ros import GridMap, Planner
from gridplan_ros.guide.features import patch_of, tile_features
from gridplan_ros.guide.tile import Window
from gridplan_ros.guide.wavefront import LAYERS, patch_graph, wavefront
from support import POINT_ROBOT, random_cells, room

seeds = st.integers(0, 2**32).map(np.random.default_rng)


@given(rng=seeds)
def test_the_wavefront_reaches_the_patches_that_a_path_does(rng):
    cells = random_cells(rng, 100)
    cells[0, 0], scale = 0, int(rng.integers(1, 5))
    search_map = Planner(GridMap(cells, 0.1), guide="none", **POINT_ROBOT).search_map
    features = tile_features(search_map, Window(0, 0, scale, 40))
    free, side = (cells >= 0) & (cells < 65), 8 * scale
    patches = np.full(cells.shape, -1)
    for y, x in np.argwhere(free).tolist():
        patches[y, x] = patch_of(features, search_map.regions, (x + 0.5, y + 0.5))

    merged = False
    for j, i in np.ndindex(*-(-np.array(cells.shape) // side)):
        box = np.s_[j * side : (j + 1) * side, i * side : (i + 1) * side]
        pieces, count = ndimage.label(free[box])
        pairs = set(zip(pieces[free[box]], patches[box][free[box]], strict=True))
        first = (j * 40 + i) * LAYERS
        assert len(pairs) == count
        assert {patch for _, patch in pairs} == set(range(first, first + min(count, LAYERS)))
        merged |= count > LAYERS

    graph = patch_graph(features.patches, features.tile, np.ones((8, 40, 40), np.float32))
    reached, components = set(wavefront(graph, patches[0, 0]).order), ndimage.label(free)[0]
    wanted = set(patches[components == components[0, 0]])
    assert reached >= wanted if merged else reached == wanted


@given(rng=seeds)
def test_refreshed_features_are_fresh_ones(rng):
    grid = GridMap(random_cells(rng, 400), 0.1)
    planner = Planner(grid, guide="none", robot_radius=rng.choice([0, 0.2]))
    window = Window(*rng.integers(9, size=2).tolist(), int(rng.integers(1, 7)), 40)
    kept = tile_features(planner.search_map, window)
    for _ in range(4):
        for y, x in rng.integers(grid.occupancy.shape, size=(rng.integers(1, 3), 2)):
            tall, wide = rng.integers(1, 40, 2)
            grid.occupancy[y : y + tall, x : x + wide] = rng.choice([0, 100, -1])
            planner.update(grid)
        fresh = tile_features(planner.search_map, window)
        kept = tile_features(planner.search_map, window, kept)
        np.testing.assert_equal(kept, fresh)


def test_the_channels_of_a_wall_with_a_door():
    wall = (4.0, 0, 4.8, 2.4), (4.0, 3.2, 4.8, 9.6)  # the sixth column of blocks, but for one
    search_map = Planner(
        room(9.6, 9.6, *wall, resolution=0.1), guide="none", **POINT_ROBOT
    ).search_map
    tile = tile_features(search_map, Window(0, 0, 4, 40)).tile
    assert tile[:, 0, 0] == pytest.approx([1, 1, 0.25, 0, 0.625, 0.625, 1, 1])
    assert tile[:, 1, 0] == pytest.approx([1, 1, 0.25, 0, 0, 0, 1, 1])
    assert tile[:, 1, 1] == pytest.approx([0.875, 1, 0.25, 0, 0, 0, 0.875, 0.875])
    assert not tile[:, 3:].any()

"""The tile and its patches, against SciPy and against fresh ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from gridplan_ros import GridMap, Planner
from gridplan_ros.guide.features import patch_of
from gridplan_ros.guide.patches import LAYERS, patch_graph
from gridplan_ros.guide.steps import FACTS, step_facts
from gridplan_ros.guide.survey import tile_features
from gridplan_ros.guide.tile import Window
from gridplan_ros.guide.wavefront import wavefront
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

    graph = patch_graph(features.patches)
    rates = rng.uniform(0.5, 5, len(graph.origin)).astype(np.float32)
    wave = wavefront(graph, rates, patches[0, 0])
    ends = graph.origin, graph.origin.reshape(-1, 2)[:, ::-1].ravel()
    arcs = sparse.csr_matrix((rates * graph.length.repeat(2), ends), (len(graph.place),) * 2)
    np.testing.assert_allclose(wave.cost, dijkstra(arcs, indices=patches[0, 0]), rtol=1e-5)
    assert np.isfinite(step_facts(features, graph, search_map.regions)).all()

    reached, components = set(wave.order), ndimage.label(free)[0]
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


def test_the_facts_of_a_step_through_a_door_and_of_one_over_open_ground():
    wall = (3.2, 0, 4.0, 2.4), (3.2, 3.2, 4.0, 9.6)  # the fifth column of blocks, but for one
    search_map = Planner(
        room(12.8, 9.6, *wall, resolution=0.1), guide="none", **POINT_ROBOT
    ).search_map
    features = tile_features(search_map, Window(0, 0, 4, 40))
    graph = patch_graph(features.patches)
    rows = step_facts(features, graph, search_map.regions)
    cells = (graph.origin // LAYERS).reshape(-1, 2).tolist()
    door, diagonal = (
        dict(zip(FACTS, rows[cells.index(ends)], strict=True)) for ends in ([0, 1], [2, 43])
    )
    assert [40, 41] not in cells
    assert (door["from_area"], door["to_area"], door["gate_width"]) == (1, 13 / 16, 0.25)
    x, y = (4.5 + 4 * (5.5 + 6.5 + 7.5)) / 13 / 4, (3.5 + 3 * 8) / 13 / 4  # the second patch

    def octile(dx, dy):
        return max(dx, dy) + (2**0.5 - 1) * min(dx, dy)

    length = octile(x - 0.5, y - 0.5)
    by_door = octile(0.5, 0.375) + octile(x - 1, 0.875 - y)
    assert (door["length"], door["detour"]) == pytest.approx((length, by_door / length - 1))
    assert door["line_walls"] == pytest.approx(0.2)
    assert diagonal["length"] == pytest.approx(2**0.5)
    assert diagonal["gate_width"] == diagonal["other_gate_width"] == diagonal["diagonal"] == 1
    assert not any(diagonal[fact] for fact in FACTS if "extra" in fact)

"""Maps, guides and SciPy's answers for the tests."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from gridplan_ros import GridMap, Planner
from gridplan_ros.guide.model import BY_CELL, metadata
from gridplan_ros.guide.patches import patch_graph
from gridplan_ros.guide.steps import step_facts
from gridplan_ros.guide.survey import tile_features
from gridplan_ros.guide.tile import CHANNELS, Window

ROOT = Path(__file__).parents[2]
OFFICE = ROOT / "examples" / "office.yaml"
STORED = ROOT / "test" / "stored"  # files as releases wrote them
SHARED_MAPS = ROOT.parent / "shared" / "maps"
POINT_ROBOT = {"robot_radius": 0, "inflation_radius": 0}


def room(width=10.0, height=6.0, *boxes, resolution=0.05, origin=(0, 0, 0)):
    """Open ground with boxes (left, bottom, right, top[, value]) in metres."""
    cells = np.zeros((round(height / resolution), round(width / resolution)), np.int8)
    for box in boxes:
        left, bottom, right, top = (round(v / resolution) for v in box[:4])
        cells[bottom:top, left:right] = box[4] if box[4:] else 100
    return GridMap(cells, resolution, origin)


def random_cells(rng, most=150):
    """Walls, specks and unknown patches, on a map of any shape."""
    shape = rng.integers(1, most, 2)
    cells = np.where(rng.random(shape) < rng.choice([0, 0.002, 0.02, 0.3]), 100, 0).astype(np.int8)
    for _ in range(rng.integers(12)):
        (y, x), (tall, wide) = rng.integers(shape), rng.permutation(rng.integers(1, [4, most]))
        cells[y : y + tall, x : x + wide] = rng.choice([100, 100, 70, 99, 30, -1, 0])
    return cells


def least_costs(weights, cell):
    """SciPy's Dijkstra from (row, column): 8-connected, with no corner cutting."""
    w = np.pad(weights, 1, constant_values=np.inf)
    ys, xs = np.nonzero(np.isfinite(w))
    edges = []
    for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1)):
        ok = np.isfinite(w[ys + dy, xs + dx] + w[ys + dy, xs] + w[ys, xs + dx])
        y, x = ys[ok], xs[ok]
        cost = (w[y, x] + w[y + dy, x + dx]) / 2 * np.hypot(dx, dy)
        edges.append((cost, y * w.shape[1] + x, (y + dy) * w.shape[1] + x + dx))
    cost, a, b = map(np.concatenate, zip(*edges, strict=True))
    graph = sparse.csr_matrix((cost, (a, b)), (w.size, w.size))
    source = (cell[0] + 1) * w.shape[1] + cell[1] + 1
    return dijkstra(graph, False, source).reshape(w.shape)[1:-1, 1:-1]


def rater_inputs():
    """What a guide is shown of the example office."""
    search_map = Planner(GridMap.load(OFFICE), guide="none").search_map
    features = tile_features(search_map, Window(0, 0, 3, 40))
    graph = patch_graph(features.patches)
    return features.tile, step_facts(features, graph, search_map.regions), graph.slot


def constant_guide(file, output, channels=None, **stated):
    """A guide file that gives this output, whatever it is shown."""
    size = output.shape[-1]
    shape = [1, channels or len(CHANNELS), size, size]
    value = numpy_helper.from_array(output.astype(np.float32))
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["p"], value=value)],
        "constant",
        [helper.make_tensor_value_info("tile", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("p", TensorProto.FLOAT, output.shape)],
    )
    return _saved(graph, metadata(size, BY_CELL) | stated, file)


def constant_step_guide(file, rates, **stated):
    """A guide file of format 2 that takes each arc's rate from this picture, by its slot."""
    table = numpy_helper.from_array(rates.astype(np.float32).ravel(), "table")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "slots"], ["p"])],
        "constant",
        [helper.make_tensor_value_info("slots", TensorProto.INT64, ["rows", 2])],
        [helper.make_tensor_value_info("p", TensorProto.FLOAT, ["rows", 2])],
        [table],
    )
    return _saved(graph, metadata(rates.shape[-1]) | stated, file)


def _saved(graph, stated, file):
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, stated)
    onnx.save(model, file)
    return str(file)


def length_of(poses):
    return np.hypot(*np.diff(poses[:, :2], axis=0).T).sum()


def densely(poses, step):
    """Points along a path, at most `step` apart."""
    along = np.append(0, np.cumsum(np.hypot(*np.diff(poses[:, :2], axis=0).T)))
    at = np.linspace(0, along[-1], 2 + int(along[-1] / step))
    return np.column_stack([np.interp(at, along, poses[:, axis]) for axis in (0, 1)])


def gap_to_box(poses, box):
    x, y = densely(poses, 0.005).T
    dx = np.maximum(np.maximum(box[0] - x, x - box[2]), 0)
    dy = np.maximum(np.maximum(box[1] - y, y - box[3]), 0)
    return np.hypot(dx, dy).min()

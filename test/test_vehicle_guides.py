"""The networks that rate a vehicle's moves: their inputs, their files, and what they gain."""

import math

import numpy as np
import pytest

from gridplan_ros import GridMap, Planner
from gridplan_ros.errors import GuideError, NoPath
from gridplan_ros.guide.model import FOR_VEHICLES
from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import validate
from gridplan_ros.search.lattice import channels, search
from gridplan_ros.search.lattice.attempts import Attempts
from gridplan_ros.search.lattice.channels import CHANNELS, FULL, Square
from gridplan_ros.search.lattice.edges import EDGES
from gridplan_ros.search.lattice.learned import LearnedRater, metadata
from support import STORED, constant_guide
from support.vehicles import CAR, CART, TUGGER, assert_drivable

TRIPS = [
    ((2.0, 2.0, 3.0), (10.0, 2.0, 3.0)),
    ((10.0, 2.5, -1.0), (2.5, 2.0, 1.5)),
    ((2.0, 2.0, 0.0), (14.0, 4.0, 1.57)),  # into the closed room
]


def rooms(width=160):
    occupancy = np.zeros((80, width), np.int8)
    occupancy[:55, 60] = occupancy[:, 125] = 100
    return GridMap(occupancy, 0.1)


def vehicle_guide(file, logs, **stated):
    size = logs.shape[-1]
    return constant_guide(file, logs, CHANNELS, **metadata(size) | stated)


def counts_of(levels):
    return np.where(levels, levels - FULL // 2, 0)


def by_coarse_cell(flags):
    """From [row, column, channel] by node."""
    rows, columns, count = flags.shape
    return flags.reshape(rows // 4, 4, columns // 4, 4, count).sum((1, 3)).transpose(2, 0, 1)


@pytest.mark.parametrize("robot", [CAR, CART], ids=["car", "cart"])
def test_the_channels_count_what_the_fit_bits_say(robot):
    planner = Planner(rooms(), **robot, guide="formula")
    lattice_map = planner._search.lattice_map(planner.search_map)
    assert lattice_map.lattice.pitch == 1
    levels = lattice_map.levels(Square((0, 0), 40))
    slot, data = lattice_map.fit()
    tiles = np.unpackbits(data[slot][..., None].view(np.uint8), -1, bitorder="little")
    bits = np.block([list(row) for row in tiles]).astype(bool)
    bits = np.pad(bits, ((0, 0), (0, 32), (0, 0)))[:, :160, :160].transpose(1, 2, 0)
    counts = counts_of(levels)
    assert (counts[channels.FITS : channels.ONWARD] == by_coarse_cell(bits[..., :16])).all()
    assert (counts[channels.PRIMITIVES : channels.LANES] == by_coarse_cell(bits[..., 16:])).all()

    onward = np.ones((160, 160, 16), bool)
    for _ in range(channels.HORIZON):
        before, onward = onward, np.zeros_like(onward)
        for number, primitive in enumerate(lattice_map.lattice.primitives):
            dx, dy, last = primitive.end
            ends = np.roll(before[..., last], (-dy, -dx), (0, 1))
            onward[..., primitive.heading] |= bits[..., 16 + number] & ends
    assert (counts[channels.ONWARD : channels.HITHER] == by_coarse_cell(onward)).all()
    assert 0 < onward.sum() <= bits[..., :16].sum()

    shifted = lattice_map.levels(Square((-4, -4), 40))
    assert (shifted[channels.LANES :, 4:, 4:] == levels[channels.LANES :, :36, :36]).all()


WILD = {
    "zeros": [0],
    "least": [-math.inf],
    "most": [math.inf],
    "nan": [math.nan],
    "noise": [math.nan, -math.inf, math.inf, -30, -3, 0, 3, 30],
}


@pytest.mark.parametrize("size", [40, 64])
@pytest.mark.parametrize("kind", WILD)
def test_no_output_makes_a_path_unsafe_or_loses_one(tmp_path, kind, size):
    logs = np.random.default_rng(0).choice(WILD[kind], (1, EDGES, size, size))
    planner = Planner(rooms(), **TUGGER, guide=vehicle_guide(tmp_path / "wild.onnx", logs))
    for start, goal in TRIPS[:2]:
        plan = planner.plan(start, goal)
        assert plan.stats.wavefront_expansions
        assert_drivable(planner, plan, start, goal)
    with pytest.raises(NoPath):
        planner.plan(*TRIPS[2])


def test_a_network_gets_a_second_search_only_after_a_gross_detour(tmp_path, monkeypatch):
    calls, again = [], Attempts.again
    monkeypatch.setattr(Attempts, "again", lambda *given: calls.append(1) or again(*given))
    zeros = vehicle_guide(tmp_path / "zeros.onnx", np.zeros((1, EDGES, 40, 40)))

    def second_searches(guide, trip):
        calls.clear()
        Planner(rooms(), **TUGGER, guide=guide).plan(*trip)
        return len(calls)

    turning_round = (7.0, 2.0, 1.57), (7.0, 1.5, -1.57)
    assert [second_searches(guide, TRIPS[0]) for guide in ("formula", zeros)] == [1, 0]
    assert second_searches(zeros, turning_round) == 1


def test_a_file_of_zeros_and_a_round_robots_guide_are_the_formula(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "NETWORKS_DETOUR", search.DETOUR)
    zeros = vehicle_guide(tmp_path / "zeros.onnx", np.zeros((1, EDGES, 40, 40)))
    round_robots = constant_guide(tmp_path / "round.onnx", np.ones((1, 8, 40, 40)))
    expected = Planner(rooms(), **TUGGER, guide="formula").plan(*TRIPS[0])
    for guide in (zeros, round_robots):
        plan = Planner(rooms(), **TUGGER, guide=guide).plan(*TRIPS[0])
        assert np.array_equal(plan.poses, expected.poses)
        assert plan.stats.lattice_expansions == expected.stats.lattice_expansions


@pytest.mark.parametrize(
    "edges, stated, words",
    [
        (8, {}, "not 40 edges"),
        (EDGES, {"tile_size": "48"}, "tile_size = 48, not 40 or 64"),
        (EDGES, {"inputs": "cost:1"}, "inputs = cost:1, not cost:1,steering:3"),
        (EDGES, {"gridplan_format": "vehicle-2"}, "gridplan_format = vehicle-2, not vehicle-1"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, edges, stated, words):
    guide = vehicle_guide(tmp_path / "wrong.onnx", np.zeros((1, edges, 40, 40)), **stated)
    with pytest.raises(GuideError, match=words):
        Planner(rooms(), **TUGGER, guide=guide)
    with pytest.raises(GuideError, match=words):
        validate(Parameters(**TUGGER, guide=guide), None)


def test_a_stored_guide_opens_and_orders_the_search():
    start, goal = TRIPS[0]
    guided = Planner(rooms(), **TUGGER, guide=STORED / "vehicle-format-1.onnx")
    plan = guided.plan(start, goal)
    assert_drivable(guided, plan, start, goal)
    by_formula = Planner(rooms(), **TUGGER).plan(start, goal)
    assert plan.stats.wavefront_expansions not in (0, by_formula.stats.wavefront_expansions)
    assert plan.cost < 1.1 * by_formula.cost


def test_a_missing_or_damaged_file_is_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(next(iter(FOR_VEHICLES.values())).read_bytes()[:1000])
    for name in ("cut.onnx", "missing.onnx"):
        with pytest.raises(GuideError, match=name):
            Planner(rooms(), **TUGGER, guide=str(tmp_path / name))


@pytest.mark.parametrize("name", FOR_VEHICLES)
def test_a_round_robot_is_told_that_a_guide_is_for_vehicles(name):
    for guide in (name, str(FOR_VEHICLES[name])):
        with pytest.raises(GuideError, match="it is for a vehicle"):
            Planner(rooms(), guide=guide)


def test_a_tile_is_inferred_when_first_needed_and_again_only_once_it_changes(monkeypatch):
    calls = []
    factors = LearnedRater.factors
    monkeypatch.setattr(LearnedRater, "factors", lambda *a: calls.append(1) or factors(*a))
    grid = rooms(width=1000)
    planner = Planner(grid, **TUGGER, guide="vehicle_attention_unet")

    def inferences():
        calls.clear()
        planner.plan(*TRIPS[0])
        return len(calls)

    assert inferences() == 1
    assert inferences() == 0
    grid.occupancy[40, 900] = 100
    planner.update(grid)
    assert inferences() == 0
    grid.occupancy[40, 140] = 100  # in the next tile, but in sight
    planner.update(grid)
    assert inferences() == 1


def test_the_finer_lattice_with_its_budget_is_left_to_the_formula():
    grid = GridMap(np.zeros((80, 80), np.int8), 0.05)
    planner = Planner(grid, **TUGGER, guide="vehicle_attention_unet")
    usual, finer = (planner._search.lattice_map(planner.search_map, pitch) for pitch in (2, 1))
    assert usual.lattice.rater is not None
    assert finer.lattice.rater is None

"""The shipped guides against planners with no network, on worlds that training has not seen."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gridplan_benchmarks.guide_scores import (
    GuideScore,
    Site,
    Trial,
    gain_at_equal_cost,
    over_sites,
)
from gridplan_benchmarks.workloads import free_sites, site_queries
from gridplan_ros import GridMap, Planner
from gridplan_ros.base.frontier import octile
from gridplan_ros.base.limits import NO_LIMIT
from gridplan_ros.costmap.regions import block_at, region_at
from gridplan_ros.guide.cost_to_go import TileCostToGo
from gridplan_ros.guide.features import patch_of
from gridplan_ros.guide.formula import Formula
from gridplan_ros.guide.heuristic import estimate
from gridplan_ros.guide.model import Guide
from gridplan_ros.guide.wavefront import wavefront
from gridplan_ros.reports.sampling import LONG
from gridplan_ros.search.grid.exact_cost_to_go import ExactCostToGo
from gridplan_training.guides.drills import drill_on, needs_a_guide
from gridplan_training.guides.hand_set import write_formula, write_zeros
from gridplan_training.guides.labels import random_search_map
from gridplan_training.guides.worlds import random_world
from support import (
    OFFICE,
    POINT_ROBOT,
    SHARED_MAPS,
    STORED,
    constant_step_guide,
    rater_inputs,
    room,
)


@cache
def trials():
    rng, found = np.random.default_rng(2024), []
    while len(found) < 16:
        site = Site("world", random_world(rng), {})
        planner = site.planner(guide="none")
        if needs_a_guide(planner.search_map):
            found.append(Trial(site, site_queries(planner, 30, rng, LONG)))
    return found


def score(guide, **values):
    return over_sites([trial.score("guide", guide=guide, **values) for trial in trials()])


@cache
def drills(size):
    rng = np.random.default_rng(2025)
    maps = [random_search_map(rng) for _ in range(30)]
    return [drill_on(one, rng, size, [(0, 0, 0)]) for one in maps if needs_a_guide(one)]


def error_of(guide):
    """Of the cost-to-go, as a share of the true one. No factor on all rates changes it."""
    errors = []
    for drill in drills(guide.size):
        features, graph, facts, to_go = drill.tiles[0]
        rates = guide.rates(features.tile, facts.astype(np.float32), graph.slot)
        for best, truth in zip(drill.goals, to_go, strict=True):
            cost = wavefront(graph, rates, patch_of(features, drill.regions, best.goal)).cost
            logs = np.log(cost[truth > 4] / truth[truth > 4])
            errors.append(np.abs(logs - np.median(logs)).mean())
    return np.mean(errors)


@pytest.mark.parametrize("name", ["attention_unet", "pix2pix"])
def test_a_shipped_network_knows_the_cost_to_go_better_than_any_constant(tmp_path, name):
    size = Guide(name).size
    formula = write_formula(size, tmp_path / "formula")  # what a constant correction gives
    constant = constant_step_guide(tmp_path / "rate", np.full((8, size, size), 1.2))
    errors = [error_of(Guide(str(guide))) for guide in (name, formula, constant)]
    assert errors[0] < 0.97 * min(errors[1:])


@pytest.mark.parametrize("name", ["attention_unet", "pix2pix"])
def test_a_shipped_network_searches_less_than_a_constant_at_equal_cost(tmp_path, name):
    size = Guide(name).size
    zeros = write_zeros(size, tmp_path / "zeros")
    constant = constant_step_guide(tmp_path / "rate", np.ones((8, size, size)))
    controls = [score(zeros, guide_weight=weight) for weight in (0.5, 0.55, 0.6)]
    controls += [score(constant, guide_weight=weight) for weight in (1.05, 1.15, 1.25)]
    shipped = score(name)
    assert gain_at_equal_cost(shipped, controls) > 2
    assert shipped.cost_mean < 1.003


def test_the_gain_is_against_the_best_blend_of_controls_at_equal_cost():
    def at(cost, expansions):
        return replace(GuideScore("", *[1] * 7), cost_mean=cost, expansions=expansions)

    controls = [at(1.01, 400), at(1.02, 390), at(1.03, 100)]
    assert gain_at_equal_cost(at(1.02, 100), controls) == pytest.approx(2)  # between the outer two
    assert gain_at_equal_cost(at(1.00, 100), controls) == pytest.approx(4)
    assert gain_at_equal_cost(at(1.05, 200), controls) == pytest.approx(0.5)


def test_the_formula_is_the_same_in_a_guide_file(tmp_path):
    in_file = Guide(str(write_formula(40, tmp_path / "formula.onnx"))).rates(*rater_inputs())
    np.testing.assert_allclose(in_file, Formula().rates(*rater_inputs()), rtol=1e-5)


def test_the_formula_overstates_the_cost_to_go_by_under_a_tenth():
    planner = Planner(GridMap.load(OFFICE), guide="none")
    search_map, ratios = planner.search_map, []
    places = free_sites(search_map.regions, np.random.default_rng(0), 200)
    for start, goal in zip(places[::2], places[1::2], strict=False):
        if guided := TileCostToGo(Formula()).heuristic(search_map, start, goal, NO_LIMIT):
            ratios.append(to_go(guided, search_map, start, goal))
    assert 1 < np.median(ratios) < 1.1


def to_go(guided, search_map, start, goal):
    """The estimate at the start, divided by the exact price."""
    regions = search_map.regions
    region = region_at(regions, *start)
    rank = region - regions.first[block_at(regions.stride, *start)]
    distance = octile(*np.subtract(start, goal))
    guess = estimate(guided._replace(weight=1.0), region, rank, start, distance)
    return guess / ExactCostToGo().by_region(search_map, goal)[region]


@pytest.mark.parametrize("file", ["office.onnx", "office-format-2.onnx"])
def test_a_stored_guide_cuts_the_search_and_a_weight_of_zero_ignores_it(file):
    grid, ends, guide = GridMap.load(OFFICE), ((-13, -8), (13, 8)), STORED / file
    guided, plain = (Planner(grid, guide=g).plan(*ends) for g in (guide, "none"))
    assert 3 * guided.stats.route_expansions < plain.stats.route_expansions
    assert guided.cost < 1.05 * plain.cost
    ignored = Planner(grid, guide=guide, guide_weight=0).plan(*ends)
    assert ignored.poses.tolist() == plain.poses.tolist()


@pytest.mark.skipif(not SHARED_MAPS.is_dir(), reason="the public maps are not here")
def test_a_trip_and_its_reverse_cost_the_same():
    grid = GridMap.load(SHARED_MAPS / "ros" / "nav2_warehouse" / "warehouse.yaml")
    planner, ends = Planner(grid, robot_radius=0.3), [(3.665, 13.505), (-11.065, -9.295)]
    assert planner.plan(*ends).cost == pytest.approx(planner.plan(*ends[::-1]).cost, rel=0.02)


@pytest.mark.parametrize("guide", ["attention_unet", "pix2pix", "formula"])
def test_a_tile_with_no_steps_has_a_heat_map(guide):
    planner = Planner(room(0.3, 0.3), guide=guide, **POINT_ROBOT)
    assert planner.heat_map((0.1, 0.1), (0.2, 0.2)).occupancy.max() == 100

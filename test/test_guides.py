"""The shipped guides against planners with no network, on worlds that training has not seen."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gridplan_ros import GridMap, Planner
from gridplan_ros.costmap.regions import block_at, region_at
from gridplan_ros.evaluation.guide_scores import (
    GuideScore,
    Site,
    Trial,
    gain_at_equal_cost,
    over_sites,
)
from gridplan_ros.evaluation.workloads import LONG, free_sites, site_queries
from gridplan_ros.frontier import octile
from gridplan_ros.guide.cost_to_go import TileCostToGo
from gridplan_ros.guide.formula import Formula
from gridplan_ros.guide.heuristic import estimate
from gridplan_ros.guide.model import Guide
from gridplan_ros.limits import NO_LIMIT
from gridplan_ros.search.exact_cost_to_go import ExactCostToGo
from gridplan_training.guides.drills import needs_a_guide
from gridplan_training.guides.hand_set import write_formula, write_zeros
from gridplan_training.guides.step_guide import FormulaGuide, scaled, write_guide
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

LEAST_GAIN = 1.05


@cache
def trials():
    rng, found = np.random.default_rng(2024), []
    while len(found) < 16:
        site = Site("world", random_world(rng), {})
        planner = site.planner(guide="none")
        if needs_a_guide(planner.search_map):
            found.append(Trial(site, site_queries(planner, 60, rng, LONG)))
    return found


def score(guide, **values):
    return over_sites([trial.score("guide", guide=guide, **values) for trial in trials()])


@pytest.mark.parametrize("name", ["attention_unet", "pix2pix"])
def test_a_shipped_network_beats_the_formula_and_no_constant_does(tmp_path, name):
    size = Guide(name).size
    formula, zeros = write_formula(size, tmp_path / "formula"), write_zeros(size, tmp_path / "0")
    controls = [score(formula, guide_weight=weight) for weight in np.arange(0.95, 1.16, 0.025)]
    controls += [score(zeros, guide_weight=weight) for weight in (0.52, 0.56, 0.6)]
    shipped = score(name)
    assert gain_at_equal_cost(shipped, controls) > LEAST_GAIN
    assert shipped.cost_mean < 1.01
    constant_head = write_guide(scaled(FormulaGuide(), 0.97), size, tmp_path / "head")
    constant_rate = constant_step_guide(tmp_path / "rate", np.full((8, size, size), 1.2))
    for constant in map(score, (constant_head, constant_rate)):
        assert gain_at_equal_cost(constant, controls) < LEAST_GAIN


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

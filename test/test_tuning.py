"""Practice on searches, and `gridplan tune`."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from gridplan_benchmarks.guide_scores import Site
from gridplan_benchmarks.tuning import compare
from gridplan_benchmarks.workloads import free_sites
from gridplan_ros import GridMap, Planner
from gridplan_ros.cli import main
from gridplan_ros.costmap.regions import region_at
from gridplan_ros.guide.formula import Formula
from gridplan_ros.guide.model import SHIPPED, Guide
from gridplan_ros.reports.oracle import Oracle
from gridplan_ros.search.grid.workspace import workspace_for
from gridplan_training.guides import tune
from gridplan_training.guides.any_angle import best_routes
from gridplan_training.guides.drills import drill_on
from gridplan_training.guides.practice import COSTS, GENERIC_SCALE, SEARCHES, rate_gradient
from gridplan_training.guides.step_guide import scaled, write_guide
from support import OFFICE, constant_guide, rater_inputs, room


def office(**values):
    return Site("office", GridMap.load(OFFICE), values)


@pytest.mark.parametrize("lesson", [COSTS, SEARCHES], ids=lambda lesson: lesson.name)
@pytest.mark.parametrize(("factor", "sign"), [(0.75, -1), (1.8, 1)])
def test_practice_makes_a_timid_guide_bolder_and_a_rash_one_more_careful(lesson, factor, sign):
    rng = np.random.default_rng(0)
    drill = drill_on(office().planner(guide="none").search_map, rng, 40, [(0, 0, 0)])
    tile, visits = drill.tiles[0], workspace_for(drill.regions).visits
    rates = factor * Formula().rates(tile.features.tile, tile.facts, tile.graph.slot)
    gradient = sum(rate_gradient(lesson, (drill, tile), rates, visits, rng) for _ in range(10))
    assert np.sign((gradient * rates).sum()) == sign


def test_the_labels_are_straight_over_open_ground_and_near_the_planners_costs():
    open_ground = Planner(room(20, 12), guide="none").search_map
    best = best_routes(open_ground, (4.0, 4.0))
    straight = np.hypot(*(open_ground.regions.centre - 4).T)
    assert (best.to_go >= straight - 0.01).all()
    assert np.mean(best.to_go[1:] / straight[1:]) < 1.02  # in eight directions it is 1.055

    planner = office().planner(guide="none")
    goal, *starts = free_sites(planner.search_map.regions, np.random.default_rng(0), 30)
    to_go = best_routes(planner.search_map, goal).to_go * planner.grid.resolution
    ratios = [
        to_go[region_at(planner.search_map.regions, *start)]
        / planner.plan(*planner.grid.to_metres(np.array([start, goal]))).cost
        for start in starts
    ]
    assert np.median(ratios) == pytest.approx(1, abs=0.02)


def test_tuning_starts_from_the_shipped_guide(tmp_path):
    file = write_guide(scaled(tune.shipped_guide(), GENERIC_SCALE), 40, tmp_path / "start.onnx")
    wanted, shipped = (Guide(name).rates(*rater_inputs()) for name in (str(file), "attention_unet"))
    np.testing.assert_allclose(shipped, wanted, rtol=1e-4)


def test_a_scaled_guide_has_higher_rates_and_searches_less(tmp_path):
    files = [
        write_guide(scaled(tune.shipped_guide(), scale), 40, tmp_path / f"{scale}.onnx")
        for scale in (1, 1.2)
    ]
    modest, bold = (Guide(str(file)).rates(*rater_inputs()) for file in files)
    np.testing.assert_allclose(bold, 1.2 * modest, rtol=1e-5)
    modest, bold = (
        Planner(GridMap.load(OFFICE), guide=file).plan((-13, -8), (13, 8)).stats for file in files
    )
    assert bold.route_expansions < 0.8 * modest.route_expansions


def test_a_guide_that_is_no_better_is_said_not_to_help(tmp_path):
    same = compare(office(), SHIPPED["attention_unet"])
    assert same.tuned.expansions == same.generic.expansions < same.unguided.expansions
    assert same.verdict().startswith("Tuning did not help")
    blind = compare(office(), constant_guide(tmp_path / "blind.onnx", np.ones((1, 8, 40, 40))))
    assert blind.tuned.expansions > blind.generic.expansions
    assert blind.verdict().startswith("Tuning did not help")


def test_a_better_guide_is_said_to_help_unless_its_paths_cost_more():
    perfect = compare(office(guide_weight=1.0), "exact")
    assert perfect.verdict().startswith("Tuning helped")
    costlier = replace(perfect.tuned, cost_mean=perfect.generic.cost_mean + 0.01)
    assert replace(perfect, tuned=costlier).verdict().startswith("Tuning did not help")


def test_a_tuned_guide_is_compared_and_stays_safe_on_another_map(tmp_path, capsys):
    file = tmp_path / "site.onnx"
    assert main(["tune", str(OFFICE), "-o", str(file), "--steps", "10"]) == 0
    verdict = compare(office(), file).verdict()
    assert verdict in capsys.readouterr().out
    tuned, generic = (Guide(name).rates(*rater_inputs()) for name in (str(file), "attention_unet"))
    assert 1e-3 < np.std(tuned / generic) < 0.2  # it has learned, not only been scaled
    assert [f.name for f in tmp_path.iterdir()] == ["site.onnx"]
    other = room(20, 12, (10, 0, 10.1, 9))
    planner = Planner(other, guide=file)
    plan = planner.plan((1, 1), (19, 1))
    assert plan.stats.guided
    assert Oracle(other, planner.parameters).cost_of(plan.poses) < 30


def test_one_guide_is_tuned_on_a_map_and_a_bag_with_torch_on_one_thread(tmp_path, capsys):
    sources = [str(OFFICE), str(OFFICE.with_name("office_run"))]
    flags = ["-o", str(tmp_path / "site.onnx"), "--steps", "4", "--workers", "2"]
    assert main(["tune", *sources, *flags]) == 0
    out = capsys.readouterr().out
    assert set(sources) <= set(out.splitlines())
    assert out.count("At the same mean cost, the formula") == out.count("On the clock") == 2
    assert torch.get_num_threads() == 1


def test_tuning_refuses_what_it_cannot_help_and_spares_its_inputs(tmp_path, capsys):
    small, output = tmp_path / "small.yaml", tmp_path / "site.onnx"
    Image.new("L", (50, 50), 254).save(tmp_path / "small.png")
    small.write_text(OFFICE.read_text().replace("office.png", "small.png"))
    for arguments, cause in [
        ([OFFICE, small, "-o", output], "small.yaml: the robot has so little room"),
        ([OFFICE, small, "-o", tmp_path / "small.png"], "small.png"),
    ]:
        assert main(["tune", *map(str, arguments)]) != 0
        assert cause in capsys.readouterr().err
    assert not output.exists()

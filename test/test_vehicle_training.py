"""The labels, the wavefront layer, training and tuning of the vehicles' guides."""

import numpy as np
import pytest
from PIL import Image

from gridplan_benchmarks.guide_scores import Site
from gridplan_benchmarks.vehicle_scores import VehicleGuideScore, gains
from gridplan_ros import GridMap, Planner
from gridplan_ros.cli import main
from gridplan_ros.errors import MapError
from gridplan_ros.guide.model import FOR_VEHICLES
from gridplan_ros.search.lattice.learned import rater_named
from support.vehicles import CAR, CART, TUGGER, assert_drivable

torch = pytest.importorskip("torch")

from gridplan_training.catalogue import Workspace, named  # noqa: E402
from gridplan_training.vehicles import tune  # noqa: E402
from gridplan_training.vehicles.experiments import reach_loss  # noqa: E402
from gridplan_training.vehicles.labels import sample_of, world_sample  # noqa: E402
from gridplan_training.vehicles.networks import ByTile  # noqa: E402
from gridplan_training.vehicles.symmetry import in_form  # noqa: E402
from gridplan_training.vehicles.through_wavefront import Spreading, pair  # noqa: E402

YARD_YAML = """
image: yard.png
resolution: 0.1
origin: [0, 0, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""
START, GOAL = (2.0, 2.0, 3.0), (10.0, 2.0, 3.0)


def yard(side=256):
    occupancy = np.full((side, side), 100, np.int8)
    occupancy[2:80, 2:125] = 0
    occupancy[:55, 60] = 100
    return GridMap(occupancy, 0.1)


def batch_of(robot):
    sample = sample_of(np.random.default_rng(0), yard(), robot)
    return {name: torch.from_numpy(array) for name, array in sample.items()}


def by_formula(x):
    return Spreading(lambda _: torch.zeros(1, 40, 64, 64))(x)


@pytest.mark.parametrize("robot", [CAR, CART, TUGGER], ids=["car", "cart", "tugger"])
def test_the_formula_is_near_the_labels_and_alike_in_all_eight_forms(robot):
    batch = batch_of(robot)
    errors = []
    for form in range(8):
        x, truth = pair(in_form(batch, form))
        errors.append((by_formula(x) - truth)[truth < 1].abs().median().item())
    assert errors[0] < 0.08
    assert errors == pytest.approx([errors[0]] * 8, abs=1e-4)


def test_the_wavefronts_gradient_predicts_a_small_change():
    x, truth = pair(batch_of(TUGGER))
    torch.manual_seed(0)
    logs = (0.3 * torch.rand(1, 40, 64, 64)).requires_grad_()
    nudge = 1e-3 * torch.rand(1, 40, 64, 64)

    def total(values):
        return Spreading(lambda _: values)(x)[truth < 0.5].double().sum()

    total(logs).backward()
    change = (total(logs + nudge) - total(logs)).item()
    assert change == pytest.approx((logs.grad * nudge).sum().item(), rel=0.03)


@pytest.mark.parametrize("name", [*FOR_VEHICLES, "vehicle_pix2pix"])
def test_a_quick_run_writes_a_guide_that_plans(tmp_path, name):
    file = Workspace(tmp_path, 1, quick=True).trained(named(name)).file
    planner = Planner(yard(), **TUGGER, guide=str(file))
    assert_drivable(planner, planner.plan(START, GOAL), START, GOAL)


@pytest.fixture(scope="module")
def unseen_worlds():
    samples = [world_sample(np.random.default_rng([5, seed])) for seed in range(5)]
    return [pair({name: torch.from_numpy(a) for name, a in sample.items()}) for sample in samples]


@pytest.mark.parametrize("name", FOR_VEHICLES)
def test_a_shipped_network_knows_the_cost_to_go_better_than_any_constant(unseen_worlds, name):
    rater = rater_named(name)

    def shipped(squares):
        levels = (32 * squares).round().byte().contiguous().numpy()
        return torch.from_numpy(np.log([rater.factors(square) for square in levels]))

    def error(logs):
        return np.mean([reach_loss(Spreading(logs)(x), truth) for x, truth in unseen_worlds])

    constants = [error(lambda _, c=c: torch.full((1, 40, 64, 64), c)) for c in np.arange(-2, 9) / 4]
    assert error(ByTile(shipped, rater.size)) < 0.7 * min(constants)


def test_tuning_starts_from_the_shipped_network():
    levels = batch_of(TUGGER)["levels"][:, :40, :40].permute(0, 3, 1, 2)
    logs = tune._shipped().network.rater.network.eval()(levels / 32).detach().numpy()
    factors = rater_named("vehicle_attention_unet").factors(levels[0].numpy())
    assert np.log(factors) == pytest.approx(logs[0], abs=1e-3)


def test_tune_takes_a_shape_and_reports_against_the_formula(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("gridplan_benchmarks.vehicle_tuning.FRESH_QUERIES", 25)
    pixels = np.where(yard(130).occupancy[::-1], 0, 254).astype(np.uint8)
    Image.fromarray(pixels).save(tmp_path / "yard.png")
    (tmp_path / "yard.yaml").write_text(YARD_YAML)
    file = tmp_path / "yard.onnx"
    shape = ["--footprint", str(CAR["footprint"]), "--minimum-turning-radius", "0.8"]
    assert not main(["tune", str(tmp_path / "yard.yaml"), "-o", str(file), "--steps", "3", *shape])
    assert "At the same mean cost, the formula expands" in capsys.readouterr().out
    planner = Planner(yard(), **CAR, guide=str(file))
    assert_drivable(planner, planner.plan(START, GOAL), START, GOAL)


def test_a_site_with_no_room_is_refused(tmp_path):
    site = Site("cupboard", GridMap(np.zeros((12, 12), np.int8), 0.1), TUGGER)
    with pytest.raises(MapError, match="cupboard: the vehicle has too little room"):
        tune.tune([site], tmp_path / "none.onnx", 2, 1)
    assert not list(tmp_path.iterdir())


def test_a_gain_is_against_the_controls_at_the_same_cost():
    def score(cost, effort):
        return VehicleGuideScore("", 1.0, 0, cost, *[effort] * 8)

    controls = [score(1.02, 100), score(1.0, 400)]
    for cost, expected in ((1.01, 2), (0.9, 4), (1.1, 1)):
        assert gains(score(cost, 100), controls)["expansions"] == pytest.approx(expected)


def test_the_loss_spares_what_is_right_and_counts_nodes_out_of_reach_less():
    estimate = torch.tensor([[[[1.0, 0.5, 0.4, 0.6, 0.9]]]], requires_grad=True)
    reach_loss(estimate, torch.tensor([[[[1.0, 0.5, 0.5, 0.5, 1.0]]]])).backward()
    pushes = estimate.grad.flatten()
    assert (pushes / pushes.max()).tolist() == pytest.approx([0, 0, -1, 1, -0.1])

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import linalg, ndimage

from gridplan_ros import GridMap, Planner
from gridplan_ros.cli import main
from gridplan_training import losses
from gridplan_training.catalogue import EXPERIMENTS
from gridplan_training.grid_search import Rule, search
from gridplan_training.guides import labels
from gridplan_training.guides.correction import Corrected
from gridplan_training.guides.through_wavefront import Spreading, pair
from gridplan_training.loop import Run
from gridplan_training.paper_a import data as data_a
from gridplan_training.paper_b import data as data_b
from gridplan_training.paper_b import metrics
from gridplan_training.paper_b.experiments import in_colour
from gridplan_training.pix2pix import Generator, discriminator
from support import OFFICE, STORED, least_costs


def test_datasets_are_seeded_whatever_the_workers_and_share_no_map():
    train = replace(data_a.TRAIN, maps=40)
    alone, together = train.generate(1)["free"], train.generate(2)["free"]
    np.testing.assert_array_equal(alone, together)
    both = np.concatenate([alone, replace(data_a.TEST, maps=40).generate(1)["free"]])
    assert len(np.unique(both, axis=0)) == 80


@pytest.mark.parametrize(
    ("name", "file"),
    [("attention_unet", "sites-40-train-4000"), ("pix2pix", "sites-64-train-2000")],
)
def test_a_stored_dataset_of_an_earlier_release_is_used_whole(tmp_path, name, file):
    (tmp_path / "data").mkdir()
    np.savez(tmp_path / "data" / file, tile=np.arange(7))
    assert EXPERIMENTS[name].train.load(tmp_path, 1)["tile"].tolist() == list(range(7))


def test_the_papers_search_is_optimal_and_bounded():
    rng = np.random.default_rng(0)
    for _ in range(20):
        free = data_a.random_grid(rng)["free"][0]
        ends, reached, length = (data_a.START, data_a.GOAL), np.zeros_like(free), 1
        reached[data_a.START] = True
        while not reached[data_a.GOAL]:
            reached, length = ndimage.binary_dilation(reached, mask=free), length + 1
        for larger in (False, True):
            assert search(free, *ends, Rule(larger_g_first=larger)).path.sum() == length
        assert search(free, *ends, Rule(), 10 * rng.random(free.shape)).path.sum() <= length + 10
        wanted = least_costs(np.where(free, 1.0, np.inf), data_a.START)[data_a.GOAL]
        assert search(free, *ends, data_b.RULE).g[data_a.GOAL] == pytest.approx(wanted)


@pytest.mark.parametrize("loss", [losses.bce, losses.dice, losses.combined, losses.astar_optimised])
def test_each_loss_vanishes_on_the_label_and_pulls_towards_it(loss):
    target = torch.from_numpy(data_a.random_grid(np.random.default_rng(0))["path"])[None].float()
    assert loss(60 * target - 30, target) == pytest.approx(0, abs=1e-4)
    logits = (4 * target - 6).requires_grad_()
    loss(logits, target).backward()
    assert (logits.grad[target > 0] < 0).all()


@pytest.mark.parametrize("side", [1, 2, 4])
def test_paper_bs_shapes(side):
    generator, seen = Generator((3, 3), 3, side, 64), []
    generator.down[-1].register_forward_hook(lambda *call: seen.append(call[2].shape[1:]))
    assert generator(torch.zeros(2, 6, 64, 64)).shape == (2, 3, 64, 64)
    assert seen == [(512, side, side)]
    assert discriminator(9, 64)(torch.zeros(1, 9, 64, 64)).shape == (1, 1, 6, 6)


def test_ofid_is_the_frechet_distance():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(50, 6)), rng.normal(1, 2, (40, 6))
    p, q = np.cov(a.T), np.cov(b.T)
    wanted = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(p + q - 2 * linalg.sqrtm(p @ q).real)
    assert metrics.ofid(a, b) == pytest.approx(wanted)


def test_a_true_path_is_feasible_and_a_broken_one_is_not():
    samples = data_b.rock_field(np.random.default_rng(1), marker=4)
    for truth, ends in zip(samples["picture"], samples["ends"], strict=True):
        rgb = in_colour(torch.from_numpy(truth[None]))[0].numpy()
        assert metrics.is_feasible(truth, ends, rgb)
        drawn = np.argwhere(truth == data_b.PATH)
        if len(drawn) > 4:
            y, x = drawn[len(drawn) // 2]
            rgb[:, y, x] = 1
            assert not metrics.is_feasible(truth, ends, rgb)


def test_the_wavefronts_gradient_matches_a_finite_difference():
    torch.manual_seed(0)
    search_map = Planner(GridMap.load(OFFICE), guide="none").search_map
    goals = labels.random_places(search_map, np.random.default_rng(0))
    samples = labels.labelled_tiles(search_map, goals, 40, [(0, 0, 1)])
    x, _ = pair({name: torch.from_numpy(array) for name, array in samples.items()})
    ease = (0.55 + 0.4 * torch.rand(1, 8, 40, 40)).requires_grad_()
    nudge = 1e-4 * torch.randn(1, 8, 40, 40).abs()

    def total(values):
        return Spreading(lambda _: values)(x).double().sum()

    total(ease).backward()
    assert (total(ease + nudge) - total(ease)).item() == pytest.approx(
        (ease.grad * nudge).sum().item(), rel=0.02
    )


@pytest.mark.parametrize("name", ["a-cost-to-go", "pix2pix"])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch, name):
    experiment = replace(EXPERIMENTS[name].quick(), epochs=3, batch_size=2)
    wanted = Run(experiment, tmp_path / "whole").fit().state_dict()
    monkeypatch.setattr("gridplan_training.loop.SECONDS_BETWEEN_CHECKPOINTS", 0)
    killed, save = Run(experiment, tmp_path), Run._save

    def save_and_die():
        save(killed)
        if killed.progress.steps == 3:
            raise KeyboardInterrupt

    killed._save = save_and_die
    with pytest.raises(KeyboardInterrupt):
        killed.fit()
    resumed = Run(experiment, tmp_path)
    assert resumed.progress.steps == 3
    torch.testing.assert_close(resumed.fit().state_dict(), wanted, rtol=0, atol=0)


def test_a_checkpoint_of_the_deeper_attention_unet_resumes_and_plans(tmp_path):
    folder = tmp_path / "attention_unet-quick"
    folder.mkdir()
    shutil.copy(STORED / "checkpoint.pt", folder)
    wanted = torch.load(folder / "checkpoint.pt")["weights"]
    run = Run(replace(EXPERIMENTS["attention_unet"].quick(), epochs=2), tmp_path)
    torch.testing.assert_close(run.method.state_dict(), wanted, rtol=0, atol=0)
    run.fit()
    assert run.progress.steps == 8
    assert main(["train", "attention_unet", "--quick", "--runs", str(tmp_path)]) == 0
    planner = Planner(GridMap.load(OFFICE), guide=folder / "model.onnx")
    assert planner.plan((-13, -8), (13, 8)).stats.guided


@pytest.mark.parametrize(("paper", "line"), [("a", "Cost-to-go network"), ("b", "A* guided by")])
def test_each_paper_reproduces_at_its_quick_setting(tmp_path, paper, line):
    assert main(["reproduce", paper, "--quick", "--runs", str(tmp_path)]) == 0
    assert line in (tmp_path / f"paper-{paper}-quick" / "tables.md").read_text()
    assert list(tmp_path.glob("paper-*/*.png"))


@pytest.mark.parametrize("name", ["attention_unet", "pix2pix"])
def test_a_freshly_trained_guide_plans(tmp_path, name):
    assert main(["train", name, "--quick", "--runs", str(tmp_path)]) == 0
    planner = Planner(GridMap.load(OFFICE), guide=tmp_path / f"{name}-quick" / "model.onnx")
    assert planner.plan((-13, -8), (13, 8)).stats.guided


def test_a_capped_ease_is_the_same_in_training_and_in_a_guide_file():
    eager = Corrected(torch.nn.Threshold(2, 1.0))  # a network that gives 1 everywhere
    tiles = torch.ones(1, 8, 40, 40)
    torch.testing.assert_close(eager.eval()(tiles), eager.train()(tiles))
    assert eager.eval()(tiles).max() == 1

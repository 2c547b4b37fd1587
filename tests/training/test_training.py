import numpy as np
import pytest
import torch

from aleator.core.observations import Observations
from aleator.models.interface import Task
from aleator.models.registry import build
from aleator.training import loop
from aleator.training.batches import Feed
from aleator.training.stack import Adam

CPU = torch.device("cpu")


def task(seed, rows=60):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 2))
    y = np.sin(x[:, 0]) + 0.3 * rng.normal(size=rows)
    return Task(Observations(x, y), None, seed)


def assert_same_fit(model, one, other):
    grid = task(99).x
    first, second = (model.predictor(fit.state)(grid) for fit in (one, other))
    np.testing.assert_allclose(first.mean, second.mean, atol=2e-3)
    np.testing.assert_allclose(first.std, second.std, rtol=5e-3)
    assert len(one.curve) == len(other.curve)


@pytest.mark.parametrize(
    "settings",
    [{}, {"batch_size": 25}, {"patience": 10}, {"batch_size": 25, "patience": 5}],
    ids=["full batch", "minibatch", "early stopping", "both"],
)
def test_a_member_of_a_stack_matches_the_same_member_alone(settings):
    model = build("hvbll", {"epochs": 60} | settings)
    tasks = [task(0, 55), task(1, 62), task(2, 53)]
    for each, together in zip(tasks, model.fit(tasks), strict=True):
        assert_same_fit(model, together, model.fit([each])[0])


def test_a_member_that_diverges_harms_no_other():
    model = build("hvbll", {"epochs": 40, "noise_prior": 0.1})
    poisoned = task(1).changed(y=np.full(60, 1e30))
    bad, good = model.fit([poisoned, task(0)])
    assert bad.state is None
    assert_same_fit(model, good, model.fit([task(0)])[0])


def test_early_stopping_keeps_each_members_best_epoch():
    loose = {"weight_precision": 0, "input_precision": 0, "activation": "relu"}
    model = build("vbll", {"epochs": 1000, "patience": 30} | loose)
    members = [model.member(task(seed).with_validation(0.3)) for seed in range(3)]
    results = model.train(members)
    assert len({len(result.curve) for result in results}) > 1
    for member, result in zip(members, results, strict=True):
        epochs, _, held_out = result.curve.T
        assert epochs[-1] == epochs[held_out.argmin()] + 30
        parameters = model.tensors({name: array[None] for name, array in result.arrays.items()})
        kept = model.validation_loss(parameters, Feed([member], CPU).validation)
        assert kept.item() == pytest.approx(held_out.min(), abs=1e-5)


def test_an_epoch_of_minibatches_holds_each_row_once():
    model = build("vbll", {})
    tasks = [task(0, 51), task(1, 70)]
    batches = list(Feed([model.member(each) for each in tasks], CPU).epoch(3))
    for index, each in enumerate(tasks):
        seen = torch.cat([batch.y[index][batch.weight[index] > 0] for batch in batches])
        np.testing.assert_allclose(np.sort(seen), np.sort(each.y), rtol=1e-6)
        assert all(batch.weight[index].sum() == pytest.approx(1) for batch in batches)


def test_adam_equals_torchs():
    torch.manual_seed(0)
    ours = torch.randn(2, 5)
    theirs = ours.clone().requires_grad_()
    adam, reference = Adam(ours), torch.optim.Adam([theirs], lr=0.1)
    for _ in range(20):
        theirs.grad = torch.randn(2, 5)
        adam.step(ours, theirs.grad.clone(), 0.1)
        reference.step()
    torch.testing.assert_close(ours, theirs.detach())


def test_a_stack_that_runs_out_of_memory_is_split(monkeypatch):
    model = build("vbll", {"epochs": 10})
    tasks = [task(seed) for seed in range(5)]
    expected = model.fit(tasks)
    loss = model.loss

    def on_a_small_device(parameters, batch):
        if len(batch.y) > 2:
            raise torch.OutOfMemoryError
        return loss(parameters, batch)

    monkeypatch.setattr(model, "loss", on_a_small_device)
    for split, whole in zip(model.fit(tasks), expected, strict=True):
        assert_same_fit(model, split, whole)


def test_large_networks_train_in_small_stacks():
    model = build("vbll", {"hidden": [1200, 1200]})
    members = [model.member(task(seed)) for seed in range(3)]
    assert max(map(len, loop.stacks(members, None, CPU))) == 1
    assert list(loop.stacks(members, None, torch.device("cuda"))) == [[0, 1, 2]]

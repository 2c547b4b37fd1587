"""A training step is the same few operations for any number of members, and waits for none."""

from collections import Counter

import numpy as np
import pytest
import torch
from scipy import stats
from torch.utils._python_dispatch import TorchDispatchMode

from aleator.core.observations import Observations
from aleator.models.interface import Task
from aleator.models.last_layer.student import StudentHvbll
from aleator.models.networks.embedded import Embedded
from aleator.models.networks.mdn_losses import LOSSES
from aleator.models.networks.network import Network
from aleator.models.registry import MODELS, build
from aleator.models.settings import HvbllSettings, NetworkSettings
from aleator.training.draws import Pools
from aleator.training.stack import Adam, Stack

CPU, SMALL = torch.device("cpu"), {"hidden": [4, 4]}
# On a GPU, each of these reads a value back or copies one from the host.
WAITS = {"_local_scalar_dense", "is_nonzero", "equal", "nonzero", "masked_select", "lift_fresh"}
WAITS |= {"_linalg_check_errors", "cholesky_solve", "cholesky_inverse", "prod", "unique"}
NETWORKS = {name: build(name, SMALL) for name, entry in MODELS.items() if entry.is_network}
NETWORKS = {name: model for name, model in NETWORKS.items() if isinstance(model, Network)}
NETWORKS |= {f"mdn {loss}": build("mdn", SMALL | {"loss": loss}) for loss in LOSSES}
NETWORKS["student"] = StudentHvbll(HvbllSettings(**SMALL))
NETWORKS["embedded"] = Embedded(NetworkSettings(**SMALL))


class Counting(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.counts[function.overloadpacket.__name__] += 1
        return function(*args, **kwargs or {})


def operations(network, members):
    rng = np.random.default_rng(0)
    sides = np.arange(24) % 2 if "censored" in network.takes else None
    task = Task(
        training=Observations(rng.normal(size=(24, 2)), rng.normal(size=24), censored=sides)
    )
    stack = Stack([network.member(task)] * members, CPU)
    optimiser, batches = Adam(stack.values), stack.feed.epoch(2)
    for mode in (Counting(), Counting()):  # the first step sets things up
        with mode:
            optimiser.step(stack.values, stack.gradient(network.loss, next(batches))[1], 0.01)
    return mode.counts


@pytest.mark.parametrize("name", NETWORKS)
def test_a_step_has_no_loop_over_members_and_no_wait(name):
    few, many = (operations(NETWORKS[name], members) for members in (2, 50))
    assert few == many
    assert few["baddbmm"] > 0
    assert not WAITS & set(few)


@pytest.mark.parametrize(("normal", "law"), [(True, stats.norm), (False, stats.uniform)])
def test_pooled_draws_follow_their_law_whatever_the_neighbours(normal, law):
    alone, together = Pools([7], CPU), Pools([3, 7], CPU)
    own = torch.cat([alone.draw(10, 8, normal)[0] for _ in range(200)])
    both = torch.cat([together.draw(30, 8, normal)[:, :10] for _ in range(200)], dim=1)
    assert torch.equal(own, both[1])
    assert stats.kstest(own.ravel(), law.cdf).pvalue > 0.001
    pairs = np.corrcoef(np.hstack([own[1:], own[:-1], both[0, 1:]]).T)
    assert np.abs(pairs - np.eye(24)).max() < 0.1

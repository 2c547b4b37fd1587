"""Training speed on the HVBLL paper's network, beside the `vbll` package and the matmul peak.

Targets on one CPU thread, for ten stacked seeds: 8 times `vbll.HetRegression` in a plain loop at
160 rows, 5 times at 800, and 60 % of the peak. Needs `pip install vbll`. The paper names no
activation, so both of the defaults here are timed.
"""

import time
from collections.abc import Callable
from itertools import pairwise, product

import numpy as np
import torch
import vbll

from aleator.core.observations import Observations
from aleator.models.interface import Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.settings import HvbllSettings

INPUTS, HIDDEN, FEATURES, NOISE, SEEDS, EPOCHS = 8, (128, 128, 128), 32, 32, 10, 60
WIDTHS = (INPUTS, *HIDDEN, FEATURES)
ACTIVATIONS = {"silu": torch.nn.SiLU, "relu": torch.nn.ReLU}


def fastest(work: Callable[[], object], device: str, repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return min(times)


def peak_flops(device: str) -> float:
    size = 8192 if device == "cuda" else 1024
    a, b = torch.randn(2, size, size, device=device)
    return 2 * size**3 / fastest(lambda: a @ b, device, 10)


def matmul_flops(rows: int) -> int:
    """Of one member's epoch: forward, and backward to the weights and to all but the inputs."""
    first = INPUTS * (HIDDEN[0] + NOISE)
    later = sum(a * b for a, b in pairwise(WIDTHS[1:])) + NOISE + (FEATURES + 1) * (FEATURES + 2)
    return rows * (4 * first + 6 * later)


def ours(x: np.ndarray, y: np.ndarray, activation: str, device: str) -> tuple[float, float]:
    """Seconds for each member and epoch, and the mean final loss."""
    paper = {"noise_link": "exp", "max_linear_inputs": 0, "batch_size": None, "learning_rate": 0.01}
    sizes = {"hidden": HIDDEN, "features": FEATURES, "noise_hidden": [NOISE], "epochs": EPOCHS}
    model = Hvbll(HvbllSettings.model_validate(paper | sizes | {"activation": activation}), device)
    members = [model.member(Task(Observations(x, y), None, seed)) for seed in range(SEEDS)]
    seconds = fastest(lambda: model.train(members), device)
    loss = np.mean([result.curve[-1, 1] for result in model.train(members)])
    return seconds / SEEDS / EPOCHS, float(loss)


def theirs(x: np.ndarray, y: np.ndarray, activation: str, device: str) -> float:
    layers = [
        part
        for a, b in pairwise(WIDTHS)
        for part in (torch.nn.Linear(a, b), ACTIVATIONS[activation]())
    ]
    network = torch.nn.Sequential(*layers, vbll.HetRegression(FEATURES, 1, 1 / len(y))).to(device)
    inputs, target = (torch.tensor(a, dtype=torch.float32, device=device) for a in (x, y[:, None]))
    optimiser = torch.optim.Adam(network.parameters(), lr=0.001)

    def loop() -> None:
        for _ in range(EPOCHS):
            optimiser.zero_grad()
            network(inputs).train_loss_fn(target).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimiser.step()

    return fastest(loop, device) / EPOCHS


torch.set_num_threads(1)
for where in ["cpu", "cuda"][: 1 + torch.cuda.is_available()]:
    peak = peak_flops(where)
    print(f"{where}: matmul peak {peak / 1e9:.0f} GFLOP/s")
    for unit, count in product(ACTIVATIONS, (160, 800)):
        rng = np.random.default_rng(0)
        features = rng.normal(size=(count, INPUTS))
        targets = np.sin(features[:, 0]) + 0.3 * np.abs(features[:, 1]) * rng.normal(size=count)
        own, final_loss = ours(features, targets, unit, where)
        other = theirs(features, targets, unit, where)
        print(
            f"  {unit}, {count} rows: {1e3 * own:.2f} ms for each member and epoch, "
            f"{other / own:.1f} times as fast as vbll ({1e3 * other:.2f} ms), "
            f"{matmul_flops(count) / own / peak:.0%} of the peak, final loss {final_loss:.4f}"
        )

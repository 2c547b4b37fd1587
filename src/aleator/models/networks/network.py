"""What all networks share: from tasks to stacked members, and from their arrays to a Predictive."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from aleator.core.arrays import Array, Arrays
from aleator.core.seeds import stream
from aleator.distributions.predictive import Predictive
from aleator.models.interface import Fit, Model, Predictor, Task
from aleator.models.likelihoods import mixture_nll
from aleator.models.predictors import quickest
from aleator.models.settings import NetworkSettings
from aleator.training.backend import (
    Tensor,
    library,
    torch,
)
from aleator.training.batches import Batch, Feed, Member
from aleator.training.devices import device_name, resolve_device
from aleator.training.draws import Draws, Randomness
from aleator.training.layers import Parameters, hidden_layers, initial_layers
from aleator.training.loop import Schedule, Trained, train
from aleator.transforms.life_regression import completed
from aleator.transforms.noise import algorithm_1

N = TypeVar("N", bound=NetworkSettings)

# Bounds on the log variance of a standardised target, which keep its exponential finite.
_LOG_VARIANCE_RANGE = (-16.0, 12.0)
# Noise-free rows would give a prior of zero, whose logarithm is not finite.
_MIN_NOISE_PRIOR = 1e-6
# Below this many rows the weight prior weakens in proportion. At full strength its mode, a
# constant network, would outweigh all that the rows can say.
_FULL_PRIOR_ROWS = 100
# The activations of this many rows stay in the processor's cache.
_BLOCK_ROWS = 256


class Output(NamedTuple):
    """A mixture for each member and row. Fields broadcast to (members, rows, components)."""

    mean: Tensor
    noise_variance: Tensor
    model_variance: Tensor | None = None
    log_weight: Tensor | None = None
    df: Tensor | None = None

    def variance(self) -> Tensor:
        if self.model_variance is None:
            return self.noise_variance
        return self.noise_variance + self.model_variance

    def overall_mean(self) -> Tensor:
        """Shape (members, rows)."""
        if self.log_weight is None:
            return self.mean[..., 0]
        return (library(self.mean).exp(self.log_weight) * self.mean).sum(-1)

    def nll(self, batch: Batch) -> Tensor:
        """Shape (members, rows)."""
        return mixture_nll(
            batch.y, self.mean, self.variance(), self.log_weight, self.df, batch.censored
        )


def prior_share(batch: Batch) -> Tensor:
    """The factor on each member's weight precisions, for priors that a loss writes out."""
    return (batch.n / _FULL_PRIOR_ROWS).clamp(max=1)


def bounded(log_variance: Tensor) -> Tensor:
    return log_variance.clip(*_LOG_VARIANCE_RANGE)


class Network(Model[N]):
    """A method that trains stacked: its start, its forward pass and, if not NLL, its loss.

    With `runs_on_numpy`, the forward pass takes arrays too: see `training.backend`.
    """

    runs_on_numpy = False

    @abstractmethod
    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        """One member's parameters before training."""

    @abstractmethod
    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        """The prediction for x (members, rows, inputs); without `random`, from the mean weights."""

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        """Each member's loss per row, without the weight prior."""
        return batch.average(self.forward(parameters, batch.x, batch.random).nll(batch))

    def validation_loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        return batch.average(self.forward(parameters, batch.x, None).nll(batch))

    def precision(self, name: str, inputs: int) -> float:
        """The precision of a parameter's zero-mean Gaussian prior; zero for no prior."""
        if name == "body.0.weight":
            # More inputs share the same prior variance of a unit's sum.
            return self.settings.input_precision * inputs
        return self.settings.weight_precision if name.endswith(".weight") else 0.0

    def noise_prior(self, task: Task) -> float:
        """The standardised target's expected noise variance, at which every network starts."""
        if len(task.y) < 2:
            return 1.0
        rows = completed(task.training.thinned(), task.seed)
        level = algorithm_1(rows.x, rows.y, random_state=task.seed)
        return max(level.e_noise, _MIN_NOISE_PRIOR)

    def member_tasks(self, task: Task) -> list[Task]:
        """The networks that make up one fitted model."""
        stops_early = self.settings.patience is not None
        return [task.with_validation(self.settings.validation_fraction) if stops_early else task]

    def conclude(self, arrays: Arrays, member: Member) -> Arrays:
        """A last step on one trained member."""
        return arrays

    def draws(self) -> int:
        """How many random forward passes make a prediction; zero for one without randomness."""
        return 0

    def initial_body(self, rng: np.random.Generator, task: Task) -> Arrays:
        # He's gain keeps the signal alive through deep ReLU networks; shallow ones start calmer.
        gain = 2**0.5 if len(self.settings.hidden) > 4 else 1.0
        return initial_layers(rng, "body", (task.x.shape[1], *self.settings.hidden), gain)

    def body(self, parameters: Parameters, x: Tensor) -> Tensor:
        settings = self.settings
        return hidden_layers(parameters, "body", x, len(settings.hidden), settings.activation)

    def device_name(self) -> str:
        return device_name(self.device)

    def train(self, members: Sequence[Member]) -> list[Trained]:
        s = self.settings
        schedule = Schedule(s.epochs, s.learning_rate, s.batch_size, s.max_steps, s.patience)
        return train(
            members, self.loss, self.validation_loss, schedule, resolve_device(self.device)
        )

    def fit(self, tasks: Sequence[Task]) -> list[Fit]:
        return self.fit_members([self.members(task) for task in tasks])

    def members(self, task: Task) -> list[Member]:
        return [self.member(part) for part in self.member_tasks(task)]

    def fit_members(self, groups: Sequence[Sequence[Member]]) -> list[Fit]:
        """One fit for each group of members. All groups train in the same stacks."""
        trained = iter(self.train([member for group in groups for member in group]))
        return [self._gather(group, [next(trained) for _ in group]) for group in groups]

    def predictor(self, state: Arrays) -> Predictor:
        on_cpu = self.device == "cpu" or resolve_device(self.device).type == "cpu"
        if self.runs_on_numpy and on_cpu:
            return quickest(*(self._on_numpy(state, kind) for kind in (np.float64, np.float32)))
        return self._on_torch(state)

    def _on_numpy(self, state: Arrays, kind: type) -> Predictor:
        parameters: Any = {n: a.astype(np.float32).astype(kind) for n, a in state.items()}
        members = len(next(iter(state.values())))

        def predict(x: Array) -> Predictive:
            inputs: Any = np.broadcast_to(x.astype(kind), (members, *x.shape))
            starts = range(0, max(len(x), 1), _BLOCK_ROWS)
            with np.errstate(all="ignore"):
                blocks = [
                    self.forward(parameters, inputs[:, i : i + _BLOCK_ROWS], None) for i in starts
                ]
            return _predictive(blocks, axis=1)

        return predict

    def _on_torch(self, state: Arrays) -> Predictor:
        device = resolve_device(self.device)
        # In single precision a row's last digits would depend on how many rows come with it.
        parameters = {name: tensor.double() for name, tensor in self.tensors(state).items()}
        members = len(next(iter(state.values())))

        @torch.no_grad()
        def predict(x: Array) -> Predictive:
            inputs = torch.tensor(x, dtype=torch.float64, device=device).expand(members, -1, -1)
            # The same draws for every row and on every device: a row's prediction is its own.
            generators = [torch.Generator("cpu").manual_seed(i) for i in range(members)]
            random = Randomness(generators, [1] * members, device, torch.float64)
            passes = [random] * self.draws() if self.draws() else [None]
            outputs = (self.forward(parameters, inputs, each) for each in passes)
            arrays = [[None if t is None else t.cpu().numpy() for t in each] for each in outputs]
            return _predictive(arrays, axis=0)

        return predict

    def tensors(self, arrays: Arrays) -> Parameters:
        device = resolve_device(self.device)
        return {n: torch.tensor(a, dtype=torch.float32, device=device) for n, a in arrays.items()}

    def whole_batch(self, member: Member) -> Batch:
        return Feed([member], resolve_device(self.device)).training

    def member(self, task: Task) -> Member:
        prior = self.noise_prior(task)
        start = self.initial(stream(task.seed, "start"), task, prior)
        share = min(1, task.training.size / _FULL_PRIOR_ROWS)
        precision = {name: share * self.precision(name, task.x.shape[1]) for name in start}
        return Member(task.training, task.held, task.seed, start, precision, prior)

    def _gather(self, members: Sequence[Member], results: Sequence[Trained]) -> Fit:
        states = [
            self.conclude(result.arrays, member)
            for member, result in zip(members, results, strict=True)
            if result.arrays is not None
        ]
        count = sum(array.size for member in members for array in member.start.values())
        if not states:
            return Fit(None, count, results[0].curve)
        state = {name: np.stack([each[name] for each in states]) for name in states[0]}
        return Fit(state, count, results[0].curve)


def _predictive(outputs: Sequence[Sequence[Any]], axis: int) -> Predictive:
    """From the fields of outputs for further members (axis 0) or further rows (axis 1)."""

    def joined(arrays: Sequence[Array | None]) -> Array:
        if arrays[0] is None:
            return np.zeros(())
        parts = [np.broadcast_to(a, each[0].shape) for a, each in zip(arrays, outputs, strict=True)]  # type: ignore[arg-type]
        return np.concatenate(parts, axis).swapaxes(0, 1).astype(float, order="C")

    mean, noise_variance, model_variance, log_weight, df = map(joined, zip(*outputs, strict=True))
    scale = np.sqrt(noise_variance + model_variance)
    return Predictive.mixture(
        mean, scale, np.exp(log_weight), np.where(df > 0, df, np.inf), model_variance
    )

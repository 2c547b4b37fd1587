"""Training the compact model's network on a fit's answers."""

from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import logit

from aleator.core.arrays import Array
from aleator.fitting import compact
from aleator.fitting.compact import MAX_EXPONENT, Imitator, Ramps
from aleator.training.backend import Tensor, silu, torch
from aleator.training.soap import Soap

LEVELS = np.array([0.0005, 0.003, 0.015, 0.05, 0.16, 0.5, 0.84, 0.95, 0.985, 0.997, 0.9995])
_WIDTH, _LAYERS, _RATE, _WARM_UP = 80, 3, 0.007, 30
# The first rows of every batch are among those whose quantiles are known.
_BATCH, _DETAILED = 256, 48
# What a miss costs, beside one in the centre: in the spread, in the piles' probabilities, in each
# of the outputs from EPISTEMIC to the last of DEPTHS, and in the logarithm of each level's tail.
_SPREAD_COST, _PILE_COST = 0.15, 2.0
_PLAIN_COSTS = np.array([0.01, 0.1, 0.15, 0.1, 0.1, 0.06])
_LEVEL_COSTS = 0.03 * np.array([0.1, 0.2, 0.4, 1, 1, 2, 1, 1, 0.4, 0.2, 0.1])


@dataclass(frozen=True)
class Lessons:
    """A fit's answers for the rows `x`, on the link's scale. NaN stands for one that is not known.

    `quantiles` are those at LEVELS, and `depths` the logarithms of the bases' distances. Both are
    from the `centre`, in units of the `spread`.
    """

    x: Array
    is_near: Array
    centre: Array
    spread: Array
    epistemic: Array
    novelty: Array
    depths: Array
    quantiles: Array
    masses: Array

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def joined(self, other: Self) -> Self:
        pairs = ([getattr(each, field.name) for each in (self, other)] for field in fields(self))
        return type(self)(*map(np.concatenate, pairs))

    @property
    def in_body(self) -> Array:
        """How much the body of each row's distribution matters beside its piles."""
        return np.maximum(1 - self.masses.sum(axis=1), 0.05)


def learn(
    ramps: Ramps, asked: Lessons, hidden: Lessons, steps: int, rng: np.random.Generator
) -> Imitator:
    """`hidden` has answers for rows of which some inputs were then made gaps."""
    lessons = asked.joined(hidden)
    features = ramps.apply(lessons.x)
    middle = features[lessons.is_near].mean(axis=0)
    features -= middle
    line, origin = _line(features[: len(asked.x)], asked)
    left = lessons.centre - origin - features @ line
    usual = float(np.median(asked.spread[asked.is_near]))
    unit = max(float(left[lessons.is_near].std()), usual)
    # The line's answer is one more feature, as it may be a small difference between the others.
    index = line / max(float((features[lessons.is_near] @ line).std()), unit)
    inputs = np.column_stack([features, features @ index])
    scaled = replace(lessons, x=inputs, centre=left / unit, spread=lessons.spread / unit)
    layers = _train(scaled, steps, rng)

    weights = layers[0][0][:-1] + np.outer(index, layers[0][0][-1])
    layers[0] = weights, layers[0][1] - middle @ weights
    return Imitator(
        ramps,
        {str(i): matrix.astype(np.float32) for i, (matrix, _) in enumerate(layers)},
        {str(i): offsets.astype(np.float32) for i, (_, offsets) in enumerate(layers)},
        (line / unit).astype(np.float32),
        float(origin - middle @ line),
        unit,
    )


def _line(features: Array, lessons: Lessons) -> tuple[Array, float]:
    """The slopes and the intercept of the centre, by least squares in units of the spread."""
    spread = np.maximum(lessons.spread, np.median(lessons.spread))
    root = np.sqrt(lessons.in_body * np.where(lessons.is_near, 1, 0.01)) * spread.min() / spread
    design = root[:, None] * np.column_stack([features, np.ones(len(root))])
    origin, gram = float(np.median(lessons.centre)), design.T @ design
    solved = np.linalg.solve(
        gram + 1e-6 * np.eye(len(gram)), design.T @ (root * (lessons.centre - origin))
    )
    return solved[:-1], origin + solved[-1]


def _train(lessons: Lessons, steps: int, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """Each layer's weights and biases. Here `lessons.x` has the features."""
    first = _first_outputs(lessons)
    # A layer's last row is its bias.
    sizes = pairwise([lessons.x.shape[1], *[_WIDTH] * _LAYERS])
    inner = [rng.normal(0, (1.5 / inputs) ** 0.5, (inputs + 1, width)) for inputs, width in sizes]
    last = np.vstack([np.zeros((_WIDTH, len(first))), first])
    detailed = rng.choice(np.flatnonzero(~np.isnan(lessons.quantiles[:, 0])), (steps, _DETAILED))
    others = rng.integers(len(lessons.x), size=(steps, _BATCH - _DETAILED))
    with torch.inference_mode(False), torch.enable_grad():
        layers = [_tensor(layer).requires_grad_() for layer in (*inner, last)]
        x, loss, optimisers = _tensor(lessons.x), _Loss(lessons), [Soap(each) for each in layers]
        for step, rows in enumerate(torch.from_numpy(np.hstack([detailed, others]))):
            outputs = x[rows]
            for number, layer in enumerate(layers):
                outputs = torch.addmm(layer[-1], silu(outputs) if number else outputs, layer[:-1])
            gradients = torch.autograd.grad(loss(outputs, rows), layers)
            size = torch.stack([each.norm() for each in gradients]).norm().clamp(min=1)
            for optimiser, gradient in zip(optimisers, gradients, strict=True):
                optimiser.step(
                    gradient / size, _RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
                )
    return [(layer[:-1], layer[-1]) for layer in (each.detach().numpy() for each in layers)]


class _Loss:
    def __init__(self, lessons: Lessons) -> None:
        shares = logit(lessons.epistemic.clip(0.01, 0.99))
        plain = np.column_stack([shares, lessons.novelty, lessons.depths])
        self.plain, self.costs = (
            _tensor(np.nan_to_num(plain)),
            _tensor(_PLAIN_COSTS * ~np.isnan(plain)),
        )
        self.body = _tensor(np.column_stack([lessons.centre, lessons.spread, lessons.in_body]))
        self.classes = _tensor(np.column_stack([1 - lessons.masses.sum(axis=1), lessons.masses]))
        self.quantiles, self.signs = (
            _tensor(lessons.quantiles),
            _tensor(np.where(LEVELS > 0.5, -1, 1)),
        )
        self.tails, self.tail_costs = (
            _tensor(np.log(np.minimum(LEVELS, 1 - LEVELS))),
            _tensor(_LEVEL_COSTS),
        )
        self.usual = float(np.median(lessons.spread[lessons.is_near]))

    def __call__(self, outputs: Tensor, rows: Tensor) -> Tensor:
        plain = outputs[:, compact.EPISTEMIC : compact.DEPTHS.stop] - self.plain[rows]
        total = self._of_body(outputs, rows) + (self.costs[rows] * _soft_size(plain)).sum()
        if self.classes.shape[1] > 1:
            logs = torch.nn.functional.pad(outputs[:, compact.PILES], (1, 0)).log_softmax(1)
            total = total - _PILE_COST * (self.classes[rows] * logs).sum()
        return total / len(rows) + self._of_shape(outputs[:_DETAILED], rows[:_DETAILED])

    def _of_body(self, outputs: Tensor, rows: Tensor) -> Tensor:
        centre, spread, in_body = self.body[rows].T
        miss = outputs[:, compact.CENTRE] - centre
        log_spread = outputs[:, compact.LOG_SPREAD].clamp(-MAX_EXPONENT, MAX_EXPONENT)
        ours = log_spread.detach().exp()
        # Like the CRPS, but wide rows, which lie mostly far out, count for less.
        of_centre = torch.hypot(ours, miss) / torch.maximum(ours, (ours * self.usual).sqrt())
        # The divergence of two Gaussians: the best spread has the fit's variance and the miss.
        excess = (spread.square() + miss.detach().square()).log() - 2 * log_spread
        of_spread = excess.clamp(max=2).exp() * (1 + (excess - 2).relu()) - excess
        return in_body @ (of_centre + _SPREAD_COST * of_spread)

    def _of_shape(self, outputs: Tensor, rows: Tensor) -> Tensor:
        shape = outputs[:, None, compact.SHAPE].clamp(-MAX_EXPONENT, MAX_EXPONENT)
        logits, offsets, log_widths = shape.chunk(3, -1)
        z = (self.quantiles[rows, :, None] - offsets.sinh()) / log_widths.exp()
        beyond = (logits.softmax(-1) * torch.special.ndtr(self.signs[:, None] * z)).sum(-1)
        return (_soft_size((beyond + 1e-6).log() - self.tails) @ self.tail_costs).mean()


def _soft_size(miss: Tensor) -> Tensor:
    return (miss.square() + 0.04).sqrt()


def _tensor(array: Array) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array, np.float32))


def _first_outputs(lessons: Lessons) -> Array:
    """Those of a typical row. Two components start in the tails, wherever they are."""
    known = ~np.isnan(lessons.quantiles[:, 0])
    low, high = np.median(lessons.quantiles[known][:, [1, -2]], axis=0)
    depths = np.median(np.nan_to_num(lessons.depths[known]), axis=0)
    weights, means = [0.45, 0.45, 0.08, 0.01, 0.01], [-0.4, 0.4, 0, 0.7 * low, 0.7 * high]
    widths = [0.85, 0.85, 1.6, max(-0.4 * low, 1), max(0.4 * high, 1)]
    masses = lessons.masses.mean(axis=0) + 1e-4
    shape = [*np.log(weights), *np.arcsinh(means), *np.log(widths)]
    piles = np.log(masses / lessons.in_body.mean())
    return np.array([0, np.log(np.median(lessons.spread)), 0, 0, *depths, *shape, *piles])

"""Which inputs drive the mean and the noise, and how the target responds to each."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata, spearmanr

from aleator.core.arrays import Array, in_chunks
from aleator.core.seeds import stream
from aleator.distributions.predictive import Predictive
from aleator.fitting.model import FittedModel
from aleator.fitting.path import held_out

# By name, the columns of the matrix that each input became.
Inputs = Mapping[Any, Array]

_PAIRS, _RESPONSE_ROWS, _MAX_LEVELS = 512, 24, 12
# A curve's pieces are halved until a line misses it by less than a share of the interval's half.
_FIRST_POINTS, _MOST_POINTS, _FINEST, _SMOOTH = 9, 150, 1000, 0.04
_MAX_CHANGED_ROWS, _FEWEST_PAIRS, _LEADING = 32 * _PAIRS, 4, 8
# The others explain this much of an input that cannot be told apart from them.
_ENTANGLED = 0.9
# In standard deviations of the noise's logarithm. A model finds about this much in even noise.
_EVEN_NOISE = 0.15
# A model names drivers only if its held-out predictions are this unlikely to be chance.
_CHANCE = 0.02


class Importance(NamedTuple):
    """Each input's shares in the mean and the noise, and what to bear in mind about them."""

    shares: pd.DataFrame
    is_noise_even: bool
    entangled: list[str]

    def cautions(self) -> Iterator[str]:
        if self.entangled:
            names = ", ".join(f'"{name}"' for name in self.entangled)
            yield (
                f"Inputs that are too correlated with others to tell apart: {names}. They share "
                "their importance arbitrarily, and a response to one alone was never observed."
            )
        if not self.shares["mean"].any():
            yield "Held-out rows show no input to drive the mean."
        if self.is_noise_even:
            yield "The noise is about the same everywhere, so its shares say little."


def importance(fitted: FittedModel, inputs: Inputs) -> Importance:
    """Total effects (Jansen 1999): how far the answer moves when one input is drawn again."""
    x, rng = _whole_rows(fitted), stream(0, "importance")
    first, second = (x[np.resize(rng.permutation(len(x)), _PAIRS)] for _ in range(2))
    second, base = rng.permutation(second), _mean_and_noise(fitted.predict(first))

    def effects(names: Sequence[Any], pairs: int) -> pd.DataFrame:
        """From so many of the pairs that differ in the input. The others move nothing."""
        found = {}
        for start in range(0, len(names), step := _PAIRS // pairs):
            differ = {
                name: np.flatnonzero(
                    (first[:, inputs[name]] != second[:, inputs[name]]).any(axis=1)
                )
                for name in names[start : start + step]
            }
            rows = np.concatenate([each[:pairs] for each in differ.values()])
            owner = np.repeat(np.arange(len(differ)), [len(e[:pairs]) for e in differ.values()])
            changed = first[rows]
            for index, name in enumerate(differ):
                at = np.ix_(owner == index, inputs[name])
                changed[at] = second[rows[owner == index]][:, inputs[name]]
            answers = _mean_and_noise(fitted.predict(changed)) if len(rows) else base[:, :0]
            moved = (answers - base[:, rows]) ** 2
            for index, (name, each) in enumerate(differ.items()):
                share = max(len(each) / pairs, 1) / _PAIRS
                found[name] = moved[:, owner == index].sum(axis=1) * share
        return pd.DataFrame(found, ["mean", "noise"]).T.rename_axis("input")

    # Among many inputs, a few pairs find those that deserve more.
    pairs = int(np.clip(_MAX_CHANGED_ROWS // len(inputs), _FEWEST_PAIRS, _PAIRS))
    frame = effects(list(inputs), pairs)
    if pairs < _PAIRS:
        leading = frame.rank(ascending=False, method="first").min(axis=1) <= _LEADING
        frame[leading] = effects(list(frame.index[leading]), max(pairs, _PAIRS // 2))
    # Differences in the last digits are no effect.
    frame = frame.where(frame > [1e-20 * (base[0] ** 2).mean(), 1e-8], 0)
    shares = (frame / frame.sum()).fillna(0) * _is_foretold(fitted)
    return Importance(
        shares,
        bool(base[1].std() < _EVEN_NOISE or not shares["noise"].any()),
        _entangled(x, inputs),
    )


def response(fitted: FittedModel, columns: Array, is_label: bool) -> tuple[Array, Array]:
    """Values of one input, and the median and 90 % interval at each, averaged over the others.

    The values of a label are the positions of its most common levels among `columns`.
    """
    x = _whole_rows(fitted)
    others, counts = np.unique(
        np.where(np.isin(np.arange(x.shape[1]), columns), 0, x[:_RESPONSE_ROWS]),
        axis=0,
        return_counts=True,
    )

    def averaged(values: Array) -> Array:
        rows = np.repeat(others[None], len(values), axis=0)
        rows[:, :, columns] = (np.eye(len(columns))[values] if is_label else values[:, None])[
            :, None
        ]
        quantiles = in_chunks(
            lambda some: fitted.predict(some).quantiles([0.5, 0.05, 0.95]).T, np.vstack(list(rows))
        )
        return np.average(quantiles.reshape(3, len(values), -1), axis=2, weights=counts)

    if is_label:
        levels = np.argsort(-x[:, columns].sum(axis=0), kind="stable")[:_MAX_LEVELS]
        return levels, averaged(levels)
    return traced(averaged, x[:, columns[0]])


def traced(curves: Callable[[Array], Array], tested: Array) -> tuple[Array, Array]:
    """Points over the tested range, so close that straight lines between them follow the curves.

    `curves` gives shape (curves, points). The first three are the median and an interval.
    """
    distinct = np.unique(tested)
    if len(distinct) <= 2:
        return distinct, curves(distinct)
    levels = np.linspace(0, 1, _FIRST_POINTS)
    at = np.union1d(
        np.quantile(distinct, levels, method="nearest"),
        distinct[0] + np.ptp(distinct) * levels[1:-1],
    )
    found, is_rough = curves(at), np.ones(len(at) - 1, bool)
    while is_rough.any() and len(at) < _MOST_POINTS:
        left = np.flatnonzero(is_rough)
        middle = (at[left] + at[left + 1]) / 2
        new = curves(middle)
        miss = np.abs(new - (found[:, left] + found[:, left + 1]) / 2)
        # A tail's miss counts beside its distance from the median, which is small where it is low.
        reach = np.maximum(np.abs(new - new[0]), np.abs(new[1] - new[0]))
        is_rough[left] = (miss > _SMOOTH * np.minimum(reach, np.abs(new) + reach / 20)).any(axis=0)
        is_rough[left] &= at[left + 1] - at[left] > np.ptp(at) / _FINEST
        is_rough = np.insert(is_rough, left + 1, is_rough[left])
        at, found = np.insert(at, left + 1, middle), np.insert(found, left + 1, new, axis=1)
    return at, found


def noise_std(predictive: Predictive) -> Array:
    """The components' scale stands in where tails are too heavy for a standard deviation."""
    scale = (predictive.weight * predictive.scale).sum(axis=(1, 2))
    variance = predictive.aleatoric_variance
    return np.where(np.isfinite(variance), np.sqrt(variance), scale) + 1e-6 * scale


def _is_foretold(fitted: FittedModel) -> Array:
    """Whether held-out rows bear out the model's mean, and its noise, beyond chance."""
    held, rows = held_out(fitted), fitted.sample.rows
    pairs = (held.median, rows.y), (held.upper - held.lower, np.abs(rows.y - held.median))
    with warnings.catch_warnings(action="ignore"):  # a constant has no correlation
        return np.array(
            [spearmanr(*pair, alternative="greater").pvalue < _CHANCE for pair in pairs]
        )


def _mean_and_noise(predictive: Predictive) -> Array:
    return np.array([predictive.mean, np.log(noise_std(predictive))])


def _whole_rows(fitted: FittedModel) -> Array:
    """The sample of training inputs. A gap takes the value of another row."""
    return pd.DataFrame(fitted.sample.inputs).ffill().bfill().fillna(0).to_numpy()


def _entangled(x: Array, inputs: Inputs) -> list[str]:
    """By the share of an input's ranks that the others explain, adjusted for their number."""
    varying = {name: columns[np.ptp(x[:, columns], axis=0) > 0] for name, columns in inputs.items()}
    varying = {name: columns for name, columns in varying.items() if len(columns)}
    found: set[str] = set()
    for values in (x, rankdata(x, axis=0)):
        z = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300)
        gram = z.T @ z / len(z)
        single = {name: columns[0] for name, columns in varying.items() if len(columns) == 1}
        close = gram[np.ix_([*single.values()], [*single.values()])] ** 2 > _ENTANGLED
        found.update(compress(single, close.sum(axis=1) > 1))  # each is close to itself
        if len(z) >= 3 * z.shape[1]:
            precision = np.linalg.inv(gram + 1e-6 * np.eye(len(gram)))
            for name, columns in varying.items():
                left = np.linalg.inv(precision[np.ix_(columns, columns)]).diagonal().mean()
                if left * len(z) / (len(z) - z.shape[1]) < 1 - _ENTANGLED:
                    found.add(name)
    return [name for name in inputs if name in found]

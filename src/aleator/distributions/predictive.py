"""Predictive: a mixture of Gaussian or Student-t components for each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.distributions import components
from aleator.distributions.link import Link
from aleator.distributions.linked import Linked
from aleator.distributions.quantiles import mixture_quantile


@dataclass(frozen=True, eq=False, repr=False)
class Predictive:
    """What a model believes about the target of each row, in the target's units.

    Every field broadcasts to (rows, members, components). Members are the plausible models
    (ensemble members, posterior samples), so their disagreement is epistemic. A member's
    components describe the noise, so their spread is aleatoric.

    Attributes
    ----------
    loc, scale
        Location and scale of each component.
    weight
        Weights that sum to one over each row's members and components.
    df
        Student-t degrees of freedom; infinite for a Gaussian.
    model_variance
        The epistemic variance that lies within a member, on average over its components.
    latent, link, atoms
        None, unless the target has a link, bounds or values that pile up. Then these three hold
        the distribution, and the fields above are the Gaussian mixture with the same moments.
    """

    loc: Array
    scale: Array
    weight: Array
    df: Array
    model_variance: Array
    latent: Array | None = None
    link: Array | None = None
    atoms: Array | None = None

    @classmethod
    def mixture(
        cls,
        loc: ArrayLike,
        scale: ArrayLike,
        weight: ArrayLike = 1.0,
        df: ArrayLike = np.inf,
        model_variance: ArrayLike = 0.0,
        **linked: Array,
    ) -> Self:
        """From arrays that broadcast to (rows, members, components). Weights are normalised."""
        parts = [np.asarray(a, dtype=float) for a in (loc, scale, weight, df, model_variance)]
        loc_, scale_, weight_, df_, model_variance_ = np.broadcast_arrays(*parts)
        weight_ = weight_ / weight_.sum(axis=(1, 2), keepdims=True)
        return cls(loc_, scale_, weight_, df_, model_variance_, **linked)

    @classmethod
    def gaussian(
        cls, mean: ArrayLike, aleatoric_variance: ArrayLike, epistemic_variance: ArrayLike = 0.0
    ) -> Self:
        """One Gaussian per row."""
        mean_, aleatoric, epistemic = (
            np.asarray(a, dtype=float).reshape(-1, 1, 1)
            for a in (mean, aleatoric_variance, epistemic_variance)
        )
        return cls.mixture(mean_, np.sqrt(aleatoric + epistemic), model_variance=epistemic)

    @classmethod
    def from_linked(cls, linked: Linked) -> Self:
        return cls(**linked.plain(), **linked._asdict())

    @classmethod
    def concatenate(cls, parts: Sequence["Predictive"]) -> Self:
        """The rows of all parts, in order."""
        if len(parts) == 1 and isinstance(parts[0], cls):
            return parts[0]
        if any(part.linked for part in parts):
            parts = [part if part.linked else part._behind_no_link() for part in parts]
        named = [part.arrays() for part in parts]
        return cls(**{name: _joined(name, [each[name] for each in named]) for name in named[0]})

    @property
    def linked(self) -> Linked | None:
        if self.latent is None or self.link is None or self.atoms is None:
            return None
        return Linked(self.latent, self.link, self.atoms)

    def plain(self) -> Self:
        """The mixture of the fields `loc` to `model_variance` alone."""
        return replace(self, latent=None, link=None, atoms=None)

    def on_link(self) -> Self:
        """The mixture on the link's scale, before any bound cuts it and without the piles."""
        if self.latent is None:
            return self
        loc, scale, weight, model_variance = np.moveaxis(self.latent, -1, 0)
        return self.mixture(loc, scale, weight, model_variance=model_variance)

    def __len__(self) -> int:
        return len(self.loc)

    def __getitem__(self, rows: int | slice | Array) -> Self:
        """These rows. One position gives a distribution of one row."""
        rows = np.atleast_1d(rows) if isinstance(rows, int | np.integer) else rows
        return type(self)(**{name: array[rows] for name, array in self.arrays().items()})

    def __repr__(self) -> str:
        return "Predictive(rows={}, members={}, components={})".format(*self.loc.shape)

    def arrays(self) -> Arrays:
        """The fields by name; `Predictive(**arrays)` is the same distribution."""
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in named.items() if array is not None}

    def affine(self, factor: float, shift: ArrayLike) -> Self:
        """The distribution of `factor * y + shift`, with one shift or one for each row."""
        loc = factor * self.loc + np.reshape(shift, (-1, 1, 1))
        model_variance = factor**2 * self.model_variance
        linked = self.linked.affine(factor, np.ravel(shift)) if self.linked else ()
        scale = abs(factor) * self.scale
        return type(self)(loc, scale, self.weight, self.df, model_variance, *linked)

    def widened(self, factor: float, floor: float = 0.0) -> Self:
        """Every component's scale times `factor`, and at least `floor`; on its link's scale."""
        if linked := self.linked:
            latent = linked.latent * [1, factor, 1, factor**2]
            latent[..., 1] = np.maximum(latent[..., 1], floor)
            return self.from_linked(linked._replace(latent=latent))
        scale = np.maximum(factor * self.scale, floor)
        return type(self)(self.loc, scale, self.weight, self.df, factor**2 * self.model_variance)

    def is_finite(self) -> bool:
        numbers = (self.loc, self.scale, self.weight, self.model_variance)
        positive = (self.scale > 0).all() and (self.df > 0).all()
        return bool(positive and all(np.isfinite(array).all() for array in numbers))

    @property
    def mean(self) -> Array:
        """The mean, or the weighted location where the tails are too heavy for one."""
        return self._average(self.loc)

    @property
    def median(self) -> Array:
        """The value that the target exceeds with probability one half."""
        return self.quantile(0.5)

    @property
    def std(self) -> Array:
        """The standard deviation; infinite if a component has at most 2 degrees of freedom."""
        offsets = self.loc - self.mean[:, None, None]
        return np.sqrt(self._average(self.scale**2 * components.variance(self.df) + offsets**2))

    @property
    def aleatoric_variance(self) -> Array:
        """The variance that more data would not remove: the mean variance within members."""
        within = self.scale**2 * components.variance(self.df) - self.model_variance
        return np.maximum(self._average(within + (self.loc - self.member_means()) ** 2), 0)

    @property
    def epistemic_variance(self) -> Array:
        """The variance that comes from not knowing the mean function."""
        between = (self.member_means() - self.mean[:, None, None]) ** 2
        whole = self._average(self.scale**2 + (self.loc - self.mean[:, None, None]) ** 2)
        return np.minimum(self._average(between + self.model_variance), whole)

    def mass(self, y: ArrayLike) -> Array:
        """The probability of exactly this value, which is zero unless values pile up there."""
        at = self._per_row(y)
        return self.linked.mass(at) if self.linked else np.zeros(len(self))

    def log_prob(self, y: ArrayLike) -> Array:
        """The log density; or the log probability, for a value that has a `mass`."""
        if self.linked:
            return self.linked.log_prob(self._per_row(y))
        z = (self._per_row(y)[:, None, None] - self.loc) / self.scale
        with np.errstate(divide="ignore"):
            terms = components.log_pdf(z, self.df) + np.log(self.weight / self.scale)
        return logsumexp(terms, axis=(1, 2))

    def cdf(self, y: ArrayLike) -> Array:
        """The probability that the target is at most `y`: one value, or one for each row."""
        if self.linked:
            return self.linked.cdf(self._per_row(y))
        z = (self._per_row(y)[:, None, None] - self.loc) / self.scale
        return np.clip(self._average(components.cdf(z, self.df)), 0, 1)

    def crps(self, y: ArrayLike) -> Array:
        """The continuous ranked probability score; lower is better."""
        from aleator.distributions.crps import mixture_crps  # which few fits need

        return self._in_chunks(mixture_crps, Linked.crps, self._per_row(y))

    def quantile(self, probability: ArrayLike) -> Array:
        """The quantile at one level, or at one for each row."""
        if np.size(probability) not in (1, len(self)):
            raise InputError(
                f"Give one level, or one for each of {len(self)} rows. For several levels of every "
                "row, use quantiles()."
            )
        p = self._per_row(probability)
        if not ((p >= 0) & (p <= 1)).all():
            raise InputError("A quantile's probability must be between 0 and 1, such as 0.95.")
        return self._in_chunks(mixture_quantile, Linked.quantile, p)

    def quantiles(self, probabilities: ArrayLike) -> Array:
        """Every row's quantiles at these levels, shape (rows, levels)."""
        levels = np.ravel(probabilities)
        if len(self) * len(levels) > 256:
            return np.column_stack([self.quantile(level) for level in levels])
        # For so few, each call costs more than its sums.
        repeated = self[np.arange(len(self)).repeat(len(levels))]
        return repeated.quantile(np.tile(levels, len(self))).reshape(len(self), len(levels))

    def sample(self, count: int, random_state: Any = None) -> Array:
        """Random targets, shape (rows, count). Rows are drawn independently of each other."""
        components.check_draws(len(self), count)
        rng, rows = np.random.default_rng(random_state), np.arange(len(self))[:, None]
        if self.linked:
            return self.linked.sample(count, rng)
        weight, loc, scale, df = (
            a.reshape(len(self), -1) for a in (self.weight, self.loc, self.scale, self.df)
        )
        chosen = components.choose(weight, count, rng)
        # Any Student-t with this many degrees of freedom is Gaussian to the last digit.
        noise = rng.standard_t(np.minimum(df[rows, chosen], 1e30))
        return loc[rows, chosen] + scale[rows, chosen] * noise

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """The central interval that holds the target with probability `level`."""
        if not 0 < level < 1:
            raise InputError(f"The level must be between 0 and 1, such as 0.9, not {level}.")
        lower, upper = self.quantiles([(1 - level) / 2, (1 + level) / 2]).T.copy()
        return lower, upper

    def _behind_no_link(self) -> Self:
        return self.from_linked(Linked.of(self.arrays(), Link.of(), np.empty((len(self), 0, 2))))

    def _average(self, values: Array) -> Array:
        # A component without weight must not turn its infinite variance into NaN.
        return (self.weight * np.where(self.weight > 0, values, 0)).sum(axis=(1, 2))

    def member_means(self) -> Array:
        """Shape (rows, members, 1)."""
        total = np.maximum(self.weight.sum(axis=2, keepdims=True), np.finfo(float).tiny)
        return (self.weight * self.loc).sum(axis=2, keepdims=True) / total

    def _per_row(self, values: ArrayLike) -> Array:
        flat = np.asarray(values, dtype=float).reshape(-1)
        if len(flat) not in (1, len(self)):
            raise InputError(
                f"Give one value, or one for each of {len(self)} rows: got {len(flat)}."
            )
        return np.broadcast_to(flat, len(self))

    def _in_chunks(
        self,
        function: Callable[[components.Mixture, Array], Array],
        if_linked: Callable[[Linked, Array], Array],
        at: Array,
    ) -> Array:
        size = self.loc.shape[1] * self.loc.shape[2]
        step = max(1, 2**15 // size)
        result = np.empty(len(self))
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            if linked := self.linked:
                result[rows] = if_linked(linked.take(rows), at[rows])
                continue
            used = self.weight[rows].any(axis=0)
            parts = (a[rows][:, used] for a in (self.weight, self.loc, self.scale, self.df))
            result[rows] = function(components.Mixture(*parts), at[rows])
        return result


def spread_of(predictive: Predictive) -> Array:
    """The standard deviation, but a Student-t counts by its scale, as it may have no variance."""
    offsets = predictive.loc - predictive.mean[:, None, None]
    return np.sqrt((predictive.weight * (predictive.scale**2 + offsets**2)).sum(axis=(1, 2)))


def _joined(name: str, arrays: Sequence[Array]) -> Array:
    """One field of several parts. Those with fewer members, components or atoms get empty ones."""
    shape = np.max([array.shape for array in arrays], axis=0)
    padded = []
    for array in arrays:
        lacking = [(0, 0), *((0, count) for count in (shape - array.shape)[1:])]
        if not np.any(lacking):
            padded.append(array)
        elif name in ("weight", "atoms"):
            padded.append(np.pad(array, lacking))
        else:
            padded.append(np.pad(array, lacking, mode="edge"))
            if name == "latent":
                padded[-1][..., 2] = np.pad(array[..., 2], lacking[:-1])
    return np.concatenate(padded)

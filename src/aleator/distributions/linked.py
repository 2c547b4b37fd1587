"""A Gaussian mixture behind a link, cut off at the target's bounds, beside values that pile up."""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from aleator.core.arrays import Array, Arrays
from aleator.distributions import components
from aleator.distributions.link import Link
from aleator.distributions.quantiles import mixture_quantile

_MOMENT_RULE = np.polynomial.legendre.leggauss(48)
_PANEL_RULE = np.polynomial.legendre.leggauss(5)
# In standard deviations: where a component ends, and how far beyond a bound its centre may lie.
_REACH, _OVERSHOOT = 7.0, 3.0
_OUTWARD = np.array([0.4, 0.8, 1.2, 1.7, 2.2, 2.8, 3.5, 4.5])
# A Student-t becomes three Gaussians: these shares of it, at these quantiles of its precision.
_SHARES, _LEVELS = np.array([0.6, 0.33, 0.07]), np.array([0.7, 0.235, 0.035])


class Linked(NamedTuple):
    """The fields that a `Predictive` has beyond those of a plain mixture.

    Attributes
    ----------
    latent
        (rows, members, components, 4): loc, scale, weight and model variance on the link's scale.
    link
        (rows, 5): the fields of a `Link`.
    atoms
        (rows, atoms, 2): values, and the probability of each. The mixture, cut off
        at the bounds, has the rest.
    """

    latent: Array
    link: Array
    atoms: Array

    @classmethod
    def of(cls, mixture: Arrays, link: Link, atoms: Array, widest: Array | float = np.inf) -> Self:
        """From the fields of a plain mixture on the link's scale, whose scales `widest` caps."""
        loc, scale, weight, model_variance = as_gaussians(**mixture)
        share = model_variance / scale**2
        scale = np.minimum(scale, widest)
        low, high = (link.forward(end) for end in (link.low, link.high))
        loc = np.clip(loc, low - _OVERSHOOT * scale, high + _OVERSHOOT * scale)
        latent = np.stack([loc, scale, weight, share * scale**2], axis=-1)
        return cls(latent, np.tile(np.array(link), (len(loc), 1)), atoms)

    def cut_one_by_one(self) -> Self:
        """Each component keeps its weight, however much of it the bounds cut off."""
        link, latent = self._link(2), self.latent.copy()
        low, high = (
            special.ndtr((link.forward(end) - latent[..., 0]) / latent[..., 1])
            for end in (link.low, link.high)
        )
        latent[..., 2] /= np.maximum(high - low, 1e-12)
        latent[..., 2] /= latent[..., 2].sum(axis=(1, 2), keepdims=True)
        return self._replace(latent=latent)

    def take(self, rows: slice | Array) -> Self:
        return type(self)(*(field[rows] for field in self))

    def affine(self, factor: float, shift: Array) -> Self:
        shift = np.broadcast_to(shift, len(self.link))
        straight = self._link().anchors == 0
        times = np.where(straight, factor, np.sign(factor))[:, None, None]
        latent = self.latent * np.stack([times, np.abs(times), times**0, times**2], axis=-1)
        latent[..., 0] += np.where(straight, shift, 0)[:, None, None]
        atoms = self.atoms.copy()
        atoms[..., 0] = factor * atoms[..., 0] + shift[:, None]
        return type(self)(latent, np.column_stack(self._link().affine(factor, shift)), atoms)

    def plain(self) -> Arrays:
        """The Gaussian mixture whose components have these means and variances."""
        loc, scale, weight, model_variance = np.moveaxis(self.latent, -1, 0)
        mean, variance, mass = np.zeros((3, *loc.shape))
        used = np.flatnonzero(weight > 0)
        for start in range(0, len(used), 8192):
            at = np.unravel_index(used[start : start + 8192], loc.shape)
            link = Link(*self.link.T[:, at[0]])
            mean[at], variance[at], mass[at] = _moments(loc[at], scale[at], link)
        weight = weight * mass / (weight * mass).sum(axis=(1, 2), keepdims=True)
        # A pile is one more component of every member, with next to no width.
        values, masses = self.atoms[:, None, :, 0], self.atoms[:, None, :, 1]
        piles = weight.sum(axis=2, keepdims=True) * masses
        nothing = np.zeros(piles.shape)
        centres = np.concatenate([mean, values + nothing], axis=2)
        std = np.concatenate([np.sqrt(variance), nothing], axis=2)
        least = 1e-9 * std.max(axis=(1, 2), keepdims=True) + np.spacing(np.abs(centres)) + 1e-100
        return {
            "loc": centres,
            "scale": np.maximum(std, least),
            "weight": np.concatenate([weight * self._rest()[:, None, None], piles], axis=2),
            "df": np.full(centres.shape, np.inf),
            "model_variance": np.concatenate(
                [variance * model_variance / scale**2, nothing], axis=2
            ),
        }

    def mass(self, y: Array) -> Array:
        """The probability of exactly this value."""
        return np.where(self.atoms[..., 0] == y[:, None], self.atoms[..., 1], 0).sum(axis=1)

    def log_prob(self, y: Array) -> Array:
        link, (weight, loc, scale, df) = self._link(), self._mixture()
        z = (link.forward(y)[:, None] - loc) / scale
        with np.errstate(divide="ignore"):
            terms = components.log_pdf(z, df) + np.log(weight / scale)
            factor = link.slope(y) * self._rest() / self._inside()[1]
            density = special.logsumexp(terms, axis=1) + np.log(factor)
            density = np.where((y < link.low) | (y > link.high), -np.inf, density)
            return np.where(self.mass(y) > 0, np.log(self.mass(y)), density)

    def cdf(self, y: Array) -> Array:
        return self.cdfs(y[:, None])[:, 0]

    def quantile(self, probability: Array) -> Array:
        link, values, masses = self._link(), self.atoms[..., 0], self.atoms[..., 1]
        top, p = self.cdfs(values) if values.size else values, probability[:, None]
        rest = np.maximum(self._rest(), 1e-300)
        within = np.clip((probability - (masses * (top < p)).sum(axis=1)) / rest, 0, 1)
        before, inside = self._inside()
        level = np.where(within < 1, np.minimum(before + within * inside, 1), 1)
        y = np.clip(link.inverse(mixture_quantile(self._mixture(), level)), link.low, link.high)
        for atom, mass, end in zip(values.T, masses.T, top.T, strict=True):
            piled = (end - mass - 1e-12 <= probability) & (probability <= end) & (mass > 0)
            y = np.where(piled, atom, y)
        return y

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        link, (weight, loc, scale, _) = self._link(1), self._mixture()
        low, high = (special.ndtr((link.forward(b) - loc) / scale) for b in (link.low, link.high))
        body = weight * (high - low) * (self._rest() / self._inside()[1])[:, None]
        chosen = components.choose(np.hstack([body, self.atoms[..., 1]]), count, rng)
        at = np.arange(len(loc))[:, None], np.minimum(chosen, loc.shape[1] - 1)
        noise = special.ndtri(rng.uniform(low[at], high[at]))
        y = np.clip(link.inverse(loc[at] + scale[at] * noise), link.low, link.high)
        for index, value in enumerate(self.atoms[..., 0].T, loc.shape[1]):
            y = np.where(chosen == index, value[:, None], y)
        return y

    def crps(self, y: Array) -> Array:
        """Gauss-Legendre panels on the link's scale, which break at y, each pile and each bound."""
        link, (weight, loc, scale, _) = self._link(1), self._mixture()
        centre = (weight * loc).sum(axis=1, keepdims=True)
        spread = (weight * scale).sum(axis=1, keepdims=True)
        reach = scale * (_REACH + np.where(link.anchors == 1, scale, 0))
        ends = [(loc - reach).min(axis=1, keepdims=True), (loc + reach).max(axis=1, keepdims=True)]
        outward = spread * np.sinh(_OUTWARD)
        marks = [loc - 2 * scale, loc, loc + 2 * scale, centre - outward, centre + outward, *ends]
        even = ends[0] + (ends[1] - ends[0]) * np.linspace(0, 1, 18)[1:-1]
        inner = link.inverse(np.clip(np.hstack([*marks, even]), *ends))
        edges = [np.clip(inner, link.low, link.high), self.atoms[..., 0], y[:, None]]
        ordered = np.sort(np.hstack(edges), axis=1)
        z, above = link.forward(ordered), ordered[:, :-1] >= y[:, None]
        total, length = np.zeros((2, *above.shape))
        for node, node_weight in zip(*_PANEL_RULE, strict=True):
            t = link.inverse(z[:, :-1] + np.diff(z, axis=1) * (1 + node) / 2)
            step = node_weight / link.slope(t)
            total += step * (self.cdfs(t) - above) ** 2
            length += step
        return (np.diff(ordered, axis=1) * total / length).sum(axis=1)

    def cdfs(self, y: Array) -> Array:
        """Shape (rows, values)."""
        link, (before, inside) = self._link(1), self._inside()
        body = (self._uncut(link.forward(y)) - before[:, None]) / inside[:, None]
        piled = (self.atoms[:, None, :, 1] * (self.atoms[:, None, :, 0] <= y[..., None])).sum(
            axis=2
        )
        return np.minimum(self._rest()[:, None] * np.clip(body, 0, 1) + piled, 1)

    def _uncut(self, z: Array) -> Array:
        weight, loc, scale, _ = (field[:, None] for field in self._mixture())
        return (weight * special.ndtr((z[..., None] - loc) / scale)).sum(axis=2)

    def _inside(self) -> tuple[Array, Array]:
        """The mixture's probability below the bounds, and within them."""
        link = self._link(1)
        before, until = self._uncut(link.forward(np.hstack([link.low, link.high]))).T
        return before, until - before

    def _rest(self) -> Array:
        return np.maximum(1 - self.atoms[..., 1].sum(axis=1), 0)

    def _link(self, more_axes: int = 0) -> Link:
        return Link(*self.link.T.reshape(5, len(self.link), *[1] * more_axes))

    def _mixture(self) -> components.Mixture:
        rows, members, count, _ = self.latent.shape
        flat = self.latent.reshape(rows, members * count, 4)
        loc, scale, weight, _ = np.moveaxis(flat[:, flat[..., 2].any(axis=0)], -1, 0)
        return components.Mixture(weight, loc, scale, np.full(loc.shape, np.inf))


def as_gaussians(
    loc: Array, scale: Array, weight: Array, df: Array, model_variance: Array
) -> list[Array]:
    """The fields but for `df`. Behind a logarithm, a Student-t has no mean and no variance."""
    heavy = np.isfinite(df)[..., None]
    if not heavy.any():
        return [loc, scale, weight, model_variance]
    distinct, index = np.unique(np.where(np.isfinite(df), df, 1), return_inverse=True)
    half = distinct[:, None] / 2
    precision = (special.gammaincinv(half, _LEVELS) / half)[index.reshape(df.shape)]
    whole = np.broadcast_arrays(
        loc[..., None],
        scale[..., None] / np.sqrt(np.where(heavy, precision, 1)),
        weight[..., None] * np.where(heavy, _SHARES, [1, 0, 0]),
        model_variance[..., None],
    )
    parts = [part.reshape(*loc.shape[:2], -1) for part in whole]
    order = np.argsort(parts[2] == 0, axis=2, kind="stable")[
        ..., : (parts[2] > 0).sum(axis=2).max()
    ]
    return [np.take_along_axis(part, order, axis=2) for part in parts]


def _moments(loc: Array, scale: Array, link: Link) -> tuple[Array, Array, Array]:
    """Of each component within the bounds: its mean, its variance and its probability."""
    low, high = ((link.forward(end) - loc) / scale for end in (link.low, link.high))
    mass, (mean, variance) = special.ndtr(high) - special.ndtr(low), np.empty((2, len(loc)))
    straight = link.anchors == 0
    # Where the closed form of a cut-off sinh keeps its digits.
    bent = (link.anchors == 1) & (scale > 1e-3) & (scale < 1.2) & (np.abs(loc) < 100)
    methods = [(straight, _of_normal), (bent, _of_sinh), (~straight & ~bent, _by_quadrature)]
    for at, method in methods:
        if at.any():
            links = Link(*(field[at] for field in link))
            mean[at], variance[at] = method(loc[at], scale[at], low[at], high[at], mass[at], links)
    return mean, variance, mass


def _of_normal(
    loc: Array, scale: Array, low: Array, high: Array, mass: Array, link: Link
) -> tuple[Array, Array]:
    ends = np.clip([low, high], -30, 30)
    density = np.exp(-0.5 * ends**2) / (np.sqrt(2 * np.pi) * mass)
    shift, squeeze = np.subtract(*density), np.subtract(*(ends * density))
    return loc + scale * shift, scale**2 * np.maximum(1 + squeeze - shift**2, 0)


def _of_sinh(
    loc: Array, scale: Array, low: Array, high: Array, mass: Array, link: Link
) -> tuple[Array, Array]:
    k = np.array([[1], [-1], [2], [-2]])
    inside = special.ndtr(high - k * scale) - special.ndtr(low - k * scale)
    up, down, up_twice, down_twice = np.exp(k * loc + (k * scale) ** 2 / 2) * inside / mass
    mean, anchor = (up - down) / 2, np.where(np.isfinite(link.below), link.below, link.above)
    variance = np.maximum((up_twice + down_twice - 2) / 4 - mean**2, 0)
    return anchor + link.width * mean, link.width**2 * variance


def _by_quadrature(
    loc: Array, scale: Array, low: Array, high: Array, mass: Array, link: Link
) -> tuple[Array, Array]:
    loc, scale, low, high = (a[:, None] for a in (loc, scale, low, high))
    link = Link(*(field[:, None] for field in link))
    # Behind a logarithm, the second moment comes from 2σ standard deviations further out.
    reach = _REACH + np.where(link.anchors == 1, 2 * scale, 0)
    start, stop = np.clip(low, -reach, reach), np.clip(high, -reach, reach)
    u = start + (stop - start) * (1 + _MOMENT_RULE[0]) / 2
    weight = _MOMENT_RULE[1] * np.exp(-0.5 * u**2)
    weight /= weight.sum(axis=1, keepdims=True)
    y = link.inverse(loc + scale * u)
    mean = (weight * y).sum(axis=1)
    variance = (weight * (y - mean[:, None]) ** 2).sum(axis=1)
    return mean, variance

"""For every link and bound, all answers of a distribution agree with each other."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from aleator import Predictive
from aleator.distributions.link import Link
from aleator.distributions.linked import Linked

INF = np.inf
# below, above, low, high
KINDS = {
    "straight": (-INF, INF, -INF, INF),
    "straight, cut below": (-INF, INF, 0, INF),
    "straight, cut at both ends": (-INF, INF, 0, 3),
    "logarithm": (0, INF, 0, INF),
    "logarithm, not cut": (0, INF, -INF, INF),
    "logarithm, cut at both ends": (0, INF, 0, 3),
    "mirrored logarithm": (-INF, 3, -INF, 3),
    "logit": (0, 3, 0, 3),
}
each_kind = pytest.mark.parametrize("kind", KINDS)
seeds = st.integers(0, 2**31)


def made_up(kind, seed):
    """One row, perhaps with heavy tails and piles, and perhaps mirrored."""
    rng, (below, above, low, high) = np.random.default_rng(seed), KINDS[kind]
    link = Link.of(below, above, rng.choice([0.003, 0.3, 3]), low, high)
    loc = link.forward(rng.uniform(0.02, 2.98, (1, 2, 2)))
    scale = rng.uniform(0.1, 0.7, loc.shape)
    df = np.where(rng.random(loc.shape) < 0.2, 6, INF)
    plain = Predictive.mixture(loc, scale, rng.uniform(0.1, 1, loc.shape), df, 0.3 * scale**2)
    values = rng.permutation([0.0, 1.0, 3.0])[: rng.integers(3)]
    atoms = np.column_stack([values, rng.uniform(0.05, 0.4, len(values))])[None]
    p = Predictive.from_linked(Linked.of(plain.arrays(), link, atoms))
    return p.affine(rng.choice([1, -2.5]), rng.choice([0, 7]))


def repeated(p, count):
    return p[np.zeros(count, dtype=int)]


def grid(p):
    """Fine wherever the distribution has weight, and on both sides of each pile."""
    levels = stats.norm.cdf(np.linspace(-6.5, 6.5, 1500))
    points = np.unique([*repeated(p, 1500).quantile(levels), *p.atoms[0, :, 0]])
    # A valley between two modes has few quantiles.
    points = np.unique([*points, *np.linspace(*p.quantiles([0.001, 0.999])[0], 300)])
    return np.unique(np.linspace(points[:-1], points[1:], 9))


@each_kind
@given(seeds)
def test_the_density_and_the_piles_add_up_to_the_cdf_and_the_moments(kind, seed):
    p = made_up(kind, seed)
    edges, (values, masses) = grid(p), p.atoms[0].T
    t = (edges[1:] + edges[:-1]) / 2
    rows = repeated(p, len(t))
    weight = np.where(rows.mass(t) > 0, 0, np.exp(rows.log_prob(t)) * np.diff(edges))
    piled = (values <= edges[1:, None]) @ masses
    np.testing.assert_allclose(np.cumsum(weight) + piled, rows.cdf(edges[1:]), atol=5e-4)
    np.testing.assert_allclose([np.exp(p.log_prob(value)[0]) for value in values], masses)
    mean = (weight @ t + masses @ values) / (weight.sum() + masses.sum())
    variance = weight @ (t - mean) ** 2 + masses @ (values - mean) ** 2
    assert p.mean[0] == pytest.approx(mean, abs=2e-3 * variance**0.5)
    assert p.std[0] == pytest.approx(variance**0.5, rel=5e-3)
    assert 0 < p.epistemic_variance[0] < p.std[0] ** 2


@each_kind
@given(seeds)
def test_quantiles_invert_the_cdf_and_samples_follow_it(kind, seed):
    p, levels = made_up(kind, seed), np.linspace(0.001, 0.999, 41)
    rows, q = repeated(p, 41), p.quantiles(levels)[0]
    top = rows.cdf(q)
    assert ((top - rows.mass(q) - 1e-7 <= levels) & (levels <= top + 1e-7)).all()
    draws = p.sample(20_000, random_state=0)[0]
    np.testing.assert_allclose((draws[:, None] <= q).mean(axis=0), top, atol=0.016)
    assert p.quantile(0) <= draws.min() <= draws.max() <= p.quantile(1)


@each_kind
@given(seeds, st.floats(-0.2, 1.2))
def test_crps_is_its_integral_even_beyond_the_bounds(kind, seed, place):
    p = made_up(kind, seed)
    y = p.quantile(np.clip(place, 0.01, 0.99))[0] + 20 * (place - np.clip(place, 0, 1))
    edges = np.unique([*grid(p), y])
    t = (edges[1:] + edges[:-1]) / 2
    expected = (repeated(p, len(t)).cdf(t) - (t >= y)) ** 2 @ np.diff(edges)
    assert p.crps(y)[0] == pytest.approx(expected, rel=1e-3)


@each_kind
@given(seeds)
def test_its_arrays_and_any_company_leave_it_the_same(kind, seed):
    p = made_up(kind, seed)
    others = [made_up("logit", seed + 1), Predictive.gaussian([0], 1)]
    y = p.quantile(0.6)
    for same in (Predictive(**p.arrays()), Predictive.concatenate([p, *others])[:1]):
        for answer in ("cdf", "log_prob", "crps"):
            np.testing.assert_allclose(getattr(same, answer)(y), getattr(p, answer)(y), rtol=1e-9)
        np.testing.assert_allclose([same.mean, same.std], [p.mean, p.std])
    plain = Predictive.mixture(p.loc, p.scale, p.weight, p.df)
    np.testing.assert_allclose([plain.mean, plain.std], [p.mean, p.std])


@pytest.mark.parametrize("sigma", [0.1, 1, 3])
def test_a_narrow_link_gives_scipys_lognormal(sigma):
    link = Link.of(0, INF, 1e-12, 0)
    latent = Predictive.gaussian([link.forward(np.array(50.0))], sigma**2)
    p = Predictive.from_linked(Linked.of(latent.arrays(), link, np.empty((1, 0, 2))))
    true = stats.lognorm(sigma, scale=50)
    found = [p.mean, p.std, p.median, p.log_prob(70), p.cdf(70)]
    expected = [true.mean(), true.std(), 50, true.logpdf(70), true.cdf(70)]
    np.testing.assert_allclose(np.ravel(found), expected, rtol=1e-4)
    crps = integrate.quad(
        lambda z: (true.cdf(np.exp(z)) - (np.exp(z) > 70)) ** 2 * np.exp(z),
        -20,
        40,
        points=[np.log(70), 3, 5],
        limit=200,
    )
    assert p.crps(70)[0] == pytest.approx(crps[0], rel=1e-3)


@pytest.mark.parametrize("df", [3, INF])
def test_samples_of_a_plain_mixture_follow_its_cdf(df):
    p = Predictive.mixture([[[0, 4]], [[1, -9]]], [1, 0.5], [1, 3], df)
    for row, draws in enumerate(p.sample(5000, random_state=0)):
        assert stats.kstest(p[np.full(5000, row)].cdf(draws), "uniform").pvalue > 0.01

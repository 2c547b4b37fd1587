"""What a fit believes of many rows at once: how its doubts about them go together."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from aleator.core.arrays import Array
from aleator.core.seeds import stream
from aleator.distributions.predictive import Predictive
from aleator.fitting.model import FittedModel
from aleator.models.gp.multiscale import MultiscaleGp, joint_posterior
from aleator.models.interface import Task
from aleator.models.settings import MultiscaleGpSettings
from aleator.transforms.life_regression import completed
from aleator.transforms.scaling import Scaling

DRAWS = 1024
_GP_ROWS, _SCORES = 300, np.linspace(-3.5, 3.5, 15)
# What the model does not know is taken to be at least this share of the noise's variance.
_LEAST_IGNORANCE = 0.02


def ignorance_and_noise(predictive: Predictive) -> Array:
    """Their variances, shape (2, rows). Only piles keep them off the link's scale."""
    has_piles = predictive.atoms is not None and predictive.atoms.size > 0
    kept = predictive if has_piles else with_moments(predictive)
    noise = kept.aleatoric_variance + 1e-9 * kept.std**2
    return np.array([np.maximum(kept.epistemic_variance, _LEAST_IGNORANCE * noise), noise])


def with_moments(predictive: Predictive) -> Predictive:
    """The mixture behind the link, with Gaussians for any heavy tails."""
    body = predictive.on_link()
    return replace(body, df=np.full(body.df.shape, np.inf))


class Beliefs(NamedTuple):
    """A fit gives each row's doubt. A Gaussian process on its rows says how the doubts correlate.

    `mean` and `std` are that process's own, in standard units, if it knows all that the fit does.
    """

    predicted: Predictive
    correlation: Array
    mean: Array | None
    std: Array
    seed: int

    @classmethod
    def of(cls, fitted: FittedModel, x: Array) -> Self:
        sample = fitted.sample
        rows = sample.rows.sampled(_GP_ROWS, sample.seed, "beliefs")
        rows = replace(rows, x=fitted.preprocessing.apply(rows.x), y=fitted.link.forward(rows.y))
        rows = completed(rows, sample.seed)
        rows = replace(rows, y=Scaling.standard(rows.y).apply(rows.y))
        gp = MultiscaleGp(MultiscaleGpSettings()).fit_one(Task(rows, seed=sample.seed))
        mean, covariance = joint_posterior(gp.state or {}, fitted.preprocessing.apply(x))
        std = np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
        knows_all = len(sample.rows) <= _GP_ROWS and not fitted.trend
        correlation = covariance / np.outer(std, std)
        return cls(fitted.predict(x), correlation, mean if knows_all else None, std, sample.seed)

    def draws(self) -> Array:
        """Shape (rows, DRAWS): true values without noise. Only their order within a draw counts.

        Few rows leave the model itself in doubt, so every second draw is then the process's own.
        """
        values, vectors = np.linalg.eigh(self.correlation)
        normals = stream(self.seed, "joint draws").normal(size=(len(values), DRAWS // 2))
        scores = vectors * np.sqrt(values.clip(0)) @ np.hstack([normals, -normals])
        quantiles = self.predicted.quantiles(ndtr(_SCORES))
        drawn = np.array([np.interp(s, _SCORES, q) for s, q in zip(scores, quantiles, strict=True)])
        (ignorance, noise), median = ignorance_and_noise(self.predicted), self.predicted.median
        drawn = median + (drawn.T - median) * np.sqrt(ignorance / (ignorance + noise))
        if self.mean is not None:
            drawn[::2] = self.mean + self.std * scores.T[::2]
        return drawn.T

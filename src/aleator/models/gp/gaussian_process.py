"""Exact Gaussian process regression on GPyTorch's kernels."""

from abc import abstractmethod
from math import log, sqrt
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from aleator.core.arrays import Array, Arrays
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.core.seeds import subsample
from aleator.models.gp.posterior import conditioned, distances_to
from aleator.models.gp.propagation import propagate
from aleator.models.interface import Fit, Predictor, SequentialModel, Task
from aleator.models.settings import GaussianProcessSettings
from aleator.training.backend import (
    Tensor,
    torch,
)
from aleator.training.devices import tuned_for

if TYPE_CHECKING:
    from gpytorch.kernels import Kernel

G = TypeVar("G", bound=GaussianProcessSettings)

# Bounds on the logarithms, for standardised data.
_SIGNAL = (log(1e-3), log(1e3))
_NOISE = (log(1e-6), log(10))
_LENGTH = (log(3e-3), log(1e3))


class GaussianProcess(SequentialModel[G]):
    """Hyperparameters maximise the marginal likelihood of a sample; all rows are conditioned on.

    The state's `logs` are those of the signal variance, the noise variance and the lengthscales.
    """

    @abstractmethod
    def kernel(self) -> "Kernel":
        """A stationary GPyTorch kernel. Inputs reach it divided by their lengthscales."""

    @abstractmethod
    def correlation(self, distances: Array) -> Array:
        """The same kernel in NumPy, so that predicting needs no GPyTorch."""

    @abstractmethod
    def lengthscales(self, inputs: int) -> int:
        """How many lengthscales to learn: one, or one for each input."""

    def fit_one(self, task: Task) -> Fit:
        rows, inputs = task.x.shape
        if rows > self.settings.max_rows:
            raise InputError(
                f"An exact Gaussian process takes at most {self.settings.max_rows:,} training "
                f"rows, and got {rows:,}, which need {8e-9 * rows**2:.1f} GB. "
                "Use fewer rows or another model, or raise its max_rows setting."
            )
        sample = subsample(rows, self.settings.hyperparameter_rows, task.seed, "gp")
        x, y = torch.tensor(task.x[sample]), torch.tensor(task.y[sample])
        weights = (
            None if task.training.weights is None else torch.tensor(task.training.counts[sample])
        )
        count, sides = self.lengthscales(inputs), task.training.sides[sample]
        kernel = self._unit_kernel()

        def objective(logs: Array) -> tuple[float, Array]:
            return marginal_nll(kernel, logs, x, y, weights, sides)

        # SciPy's threads and torch's would take turns spinning on the same cores.
        with threadpool_limits(1, "blas"), tuned_for(len(sample) ** 2):
            results = [
                minimize(
                    objective,
                    np.log([1.0, 0.1] + [length * sqrt(inputs)] * count),
                    jac=True,
                    bounds=[_SIGNAL, _NOISE] + [_LENGTH] * count,
                    options={"maxiter": self.settings.iterations, "ftol": 1e-5},
                )
                for length in self.starts(inputs)
            ]
        best = min(results, key=lambda result: result.fun)
        return Fit(
            {"logs": best.x} | known_rows(task.training),
            count + 2,
            np.array([[best.nit, best.fun, np.nan]]),
        )

    def starts(self, inputs: int) -> tuple[float, ...]:
        """Lengthscales, per root of the number of inputs, from which to climb the likelihood."""
        return (1.0,)

    def predictor(self, state: Arrays) -> Predictor:
        signal, noise = np.exp(state["logs"][:2])
        lengths = np.exp(state["logs"][2:])
        centre = state["x"].mean(axis=0)
        distances = distances_to((state["x"] - centre) / lengths)
        return conditioned(
            state,
            lambda x: (x - centre) / lengths,
            lambda points: signal * self.correlation(distances(points)),
            lambda _: (signal, noise),
        )

    def _unit_kernel(self) -> Any:
        kernel = self.kernel().double()
        kernel.lengthscale = torch.ones(1, dtype=torch.float64)
        return kernel.requires_grad_(False)


def known_rows(rows: Observations) -> Arrays:
    """The part of the state that holds the rows which are conditioned on."""
    kept = ("x", "y", "weights", "censored")
    return {name: array for name, array in rows.arrays().items() if name in kept}


def marginal_nll(
    kernel: Any,
    logs: Array,
    x: Tensor,
    y: Tensor,
    weights: Tensor | None = None,
    sides: Array | None = None,
) -> tuple[float, Array]:
    """-log p(y | x) per row, and its gradient (Rasmussen and Williams 2006, Eq. 5.8 and 5.9).

    A row's likelihood is raised to the power of its weight.
    """
    weights = torch.ones_like(y) if weights is None else weights
    theta = torch.tensor(logs, requires_grad=True)
    scaled = x / theta[2:].exp()
    signal, noise = (
        theta[0].exp() * kernel.forward(scaled, scaled),
        theta[1].exp() * weights.reciprocal(),
    )
    sites = None
    if sides is not None and sides.any():
        rows = Observations(x.numpy(), y.numpy(), None, weights.numpy(), sides)
        sites = propagate(signal.detach().numpy(), np.exp(logs[1]), rows)
        measured, y = torch.tensor(sides == 0), torch.tensor(sites.y)
        noise = noise.where(measured, torch.tensor(np.exp(logs[1]) / sites.weights))
        weights = weights[measured]
    matrix = signal + noise.diag()
    with torch.no_grad():
        factor, failure = torch.linalg.cholesky_ex(matrix)
        if failure:
            return 1e10, np.zeros_like(logs)
        inverse = torch.cholesky_inverse(factor)
        alpha = inverse @ y
        value = 0.5 * (y @ alpha + len(y) * log(2 * np.pi)) + factor.diagonal().log().sum()
        by_matrix = 0.5 * inverse.addr_(alpha, alpha, alpha=-1)
    (gradient,) = torch.autograd.grad(matrix, theta, by_matrix)
    surplus = 0.5 * (weights - 1).sum()
    value += surplus * (logs[1] + log(2 * np.pi)) + 0.5 * weights.log().sum()
    gradient[1] += surplus
    if sites:
        value -= sites.surplus
        gradient[1] -= sites.by_noise.sum()
    return value.item() / len(y), gradient.numpy() / len(y)

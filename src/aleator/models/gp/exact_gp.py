"""A Gaussian process with an RBF kernel: section 3.1 of the Winsorization paper."""

from typing import TYPE_CHECKING

import numpy as np

from aleator.core.arrays import Array
from aleator.models.gp.gaussian_process import GaussianProcess
from aleator.models.settings import ExactGpSettings

if TYPE_CHECKING:
    from gpytorch.kernels import Kernel


class ExactGp(GaussianProcess[ExactGpSettings]):
    def kernel(self) -> "Kernel":
        from gpytorch.kernels import RBFKernel

        return RBFKernel()

    def correlation(self, distances: Array) -> Array:
        return np.exp(-0.5 * distances**2)

    def lengthscales(self, inputs: int) -> int:
        return inputs if inputs <= self.settings.max_lengthscales else 1

    def starts(self, inputs: int) -> tuple[float, ...]:
        # A series with a trend and a season has a likelihood with an optimum at each scale.
        return (1.0, 0.015) if inputs == 1 else (1.0,)

"""A Gaussian process with a Matérn-5/2 kernel and a lengthscale for each input."""

from typing import TYPE_CHECKING

import numpy as np

from aleator.core.arrays import Array
from aleator.models.gp.gaussian_process import GaussianProcess
from aleator.models.settings import GaussianProcessSettings

if TYPE_CHECKING:
    from gpytorch.kernels import Kernel


class GpMatern(GaussianProcess[GaussianProcessSettings]):
    def kernel(self) -> "Kernel":
        from gpytorch.kernels import MaternKernel

        return MaternKernel(nu=2.5)

    def correlation(self, distances: Array) -> Array:
        r = 5**0.5 * distances
        return (1 + r * (1 + r / 3)) * np.exp(-r)

    def lengthscales(self, inputs: int) -> int:
        return inputs

"""A Gaussian process with a Matérn-5/2 kernel and a lengthscale for each input."""

from gpytorch.kernels import MaternKernel

from aleator.models.gp.gaussian_process import GaussianProcess
from aleator.models.settings import GaussianProcessSettings


class GpMatern(GaussianProcess[GaussianProcessSettings]):
    def kernel(self) -> MaternKernel:
        return MaternKernel(nu=2.5)

    def lengthscales(self, inputs: int) -> int:
        return inputs

"""SOAP (Vyas et al. 2024): Adam along the principal axes of a matrix's gradients.

On targets without noise, it reaches a given error in far fewer steps than Adam.
"""

from aleator.training.backend import Tensor, torch

_MOMENTUM, _SQUARES, _AXES = 0.93, 0.98, 0.96
_FIRST_TURNS, _TURN_EVERY = (4, 10, 20), 40
# A longer side keeps its own axes, as finding others would take longer than the training.
_LONGEST = 700


class Soap:
    """Changes one float32 matrix on the CPU in place."""

    def __init__(self, matrix: Tensor) -> None:
        self._matrix, self._steps = matrix.detach(), 0
        self._mean, self._square = torch.zeros_like(matrix), torch.zeros_like(matrix)
        sides = {side: n for side, n in enumerate(matrix.shape) if n <= _LONGEST}
        self._moments = {side: self._mean.new_zeros(n, n) for side, n in sides.items()}
        self._axes = {
            side: moment.clone().fill_diagonal_(1) for side, moment in self._moments.items()
        }

    def step(self, gradient: Tensor, rate: float) -> None:
        self._mean.lerp_(gradient, 1 - _MOMENTUM)
        for side, moment in self._moments.items() if self._steps % 2 == 0 else ():
            rows = gradient.T if side else gradient
            moment.addmm_(rows, rows.T, beta=_AXES)
        self._steps += 1
        if self._steps in _FIRST_TURNS or self._steps % _TURN_EVERY == 0:
            self._turn()
        self._square.lerp_(_along(gradient, self._axes).square(), 1 - _SQUARES)
        size = (self._square / (1 - _SQUARES**self._steps)).sqrt_().add_(1e-8)
        back = {side: axes.T for side, axes in self._axes.items()}
        self._matrix.sub_(_along(_along(self._mean, self._axes) / size, back), alpha=rate)

    def _turn(self) -> None:
        """Find the axes again, and carry the mean squares over to them."""
        for side, moment in self._moments.items():
            steady = moment.double()
            steady.diagonal().add_(1e-6 * steady.diagonal().mean() + 1e-30)
            axes = torch.linalg.eigh(steady)[1].float()
            self._square = _along(self._square, {side: (self._axes[side].T @ axes).square()})
            self._axes[side] = axes


def _along(matrix: Tensor, axes: dict[int, Tensor]) -> Tensor:
    matrix = axes[0].T @ matrix if 0 in axes else matrix
    return matrix @ axes[1] if 1 in axes else matrix

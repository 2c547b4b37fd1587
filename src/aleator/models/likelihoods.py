"""The log score of a network's head, for measured and censored rows.

A censored row scores the probability of lying beyond its value. `censored` is 0 for a measured row,
1 if the true value is above the one given and -1 if it is below; None means that all are measured.
"""

from math import log, pi

from aleator.training.backend import (
    Tensor,
    torch,
)

# The tanh-sinh rule. It holds a Student-t's log tail to 1e-4 up to 150 degrees of freedom.
_STEP, _STEPS = 0.11, 28


def gaussian_nll(y: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    return 0.5 * ((y - mean).square() / variance + variance.log() + log(2 * pi))


def student_nll(square: Tensor, scale_squared: Tensor, df: Tensor) -> Tensor:
    """Of a residual whose square is given."""
    constant = (df / 2).lgamma() - ((df + 1) / 2).lgamma() + 0.5 * (pi * df).log()
    return constant + 0.5 * (scale_squared.log() + (df + 1) * (square / scale_squared / df).log1p())


def expected_log_likelihood(
    residual: Tensor, model_variance: Tensor, log_variance: Tensor
) -> Tensor:
    """E_q log N(y | wᵀφ, σ²(x)) for each row, where model_variance is φᵀSφ: HVBLL Eq. 9."""
    return -0.5 * (
        (residual.square() + model_variance) * (-log_variance).exp() + log_variance + log(2 * pi)
    )


def student_log_tail(z: Tensor, df: Tensor) -> Tensor:
    """log P(T > z), with gradients in both. Torch has no incomplete beta function.

    With t = √ν cot θ, the tail beyond |z| is the integral of sin θ to the power ν - 1.
    """
    steps = _STEP * torch.arange(-_STEPS, _STEPS + 1, dtype=z.dtype, device=z.device)
    inner = pi * steps.sinh()
    log_width = (_STEP * pi * steps.cosh() * inner.sigmoid() * (-inner).sigmoid()).log()
    end = torch.atan2(df.sqrt(), torch.where(z < 0, -z, z))
    angles = (end[..., None] * inner.sigmoid()).clamp(min=1e-30)
    integral = torch.logsumexp(log_width + (df[..., None] - 1) * angles.sin().log(), dim=-1)
    tail = integral + end.log() + ((df + 1) / 2).lgamma() - (df / 2).lgamma() - 0.5 * log(pi)
    return torch.where(z < 0, (-tail.exp()).log1p(), tail)


def expected_log_tail(
    beyond: Tensor, model_variance: Tensor, log_variance: Tensor, df: Tensor | None = None
) -> Tensor:
    """E_q log P(noise > beyond + the error of the mean), by Gauss and Hermite's three points."""
    reach, unit = (3 * model_variance + 1e-12).sqrt(), (-0.5 * log_variance).exp()
    z = torch.stack([beyond - reach, beyond, beyond + reach]) * unit
    left, middle, right = torch.special.log_ndtr(-z) if df is None else student_log_tail(z, df)
    return (left + 4 * middle + right) / 6


def mixture_crps(y: Tensor, mean: Tensor, variance: Tensor, weight: Tensor) -> Tensor:
    """E|X - y| - E|X - X'| / 2 for Gaussian components, which lie along the last axis."""

    def mean_absolute(centre: Tensor, variance: Tensor) -> Tensor:
        width = (2 * variance).sqrt()
        z = centre / width
        return width * (-z.square().clamp(max=50)).exp() / pi**0.5 + centre * z.erf()

    error = (weight * mean_absolute(y[..., None] - mean, variance)).sum(dim=-1)
    pairs = mean_absolute(
        mean[..., None] - mean[..., None, :], variance[..., None] + variance[..., None, :]
    )
    return error - 0.5 * (weight[..., None] * pairs * weight[..., None, :]).sum(dim=(-2, -1))


def mixture_nll(
    y: Tensor,
    mean: Tensor,
    scale_squared: Tensor,
    log_weight: Tensor | None = None,
    df: Tensor | None = None,
    censored: Tensor | None = None,
) -> Tensor:
    """Shapes: y, censored and the result (members, rows); the rest (members, rows, components).

    Without `log_weight` there is one component, and without `df` it is Gaussian.
    """
    y = y[..., None]
    if df is None:
        terms = gaussian_nll(y, mean, scale_squared)
    else:
        terms = student_nll((y - mean).square(), scale_squared, df)
    if censored is not None:
        z = censored[..., None] * (y - mean) / scale_squared.sqrt()
        tail = torch.special.log_ndtr(-z) if df is None else student_log_tail(z, df)
        terms = torch.where(censored[..., None] == 0, terms, -tail)
    if log_weight is None:
        return terms[..., 0]
    return -torch.logsumexp(log_weight - terms, dim=-1)

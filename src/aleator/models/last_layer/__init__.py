"""Networks whose last layer is Bayesian."""

from aleator.moved import forwarded

__getattr__ = forwarded(__name__)

"""Networks whose last layer is Bayesian."""

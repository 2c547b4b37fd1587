"""The predictive distribution that every model returns."""

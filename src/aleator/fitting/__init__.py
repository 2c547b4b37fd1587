"""The one path from rows to a fitted model, for the workflow, `compare` and `Regressor`."""

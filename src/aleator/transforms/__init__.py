"""Maps of inputs and targets that are learned from training rows."""

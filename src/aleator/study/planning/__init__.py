"""From a config to cells, keys and jobs. Nothing here imports NumPy or torch."""

"""From a config to cells, their keys, their stored results and the jobs that make them."""

# The same weights on real tables, whose true noise is not known.
extends: uci
name: noise_weight_uci
title: The weight of the noise prior, on small tables
notebook: noise_weight
smallest_size_only: true
models:
  - {model: hvbll, vary: {noise_prior_rows: [0, 40, 160, 1000000, choose]}}
seeds: 5

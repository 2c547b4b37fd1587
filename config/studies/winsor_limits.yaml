# The Winsorization paper's grid of noise sites and limits: its odd tables and Fig. 4 to 12.
title: Clipping against Cauchy noise
notebook: limits
cases:
  - {dataset: crop_yield}
  - {dataset: crop_yield_ncep}
  - {dataset: california, sizes: 5000}
  - {dataset: mauna_loa_adjusted}
  - {dataset: mauna_loa}
  - {dataset: forest_fires}
  - {dataset: gdsc}
validation_fraction: 0.1
noise_sites: [none, target, features, both]
limits: [0, 0.01, 0.05, 0.1, 0.15, 0.2, 0.25]
clip: noise_site
models:
  - concrete_dropout
  - exact_gp
  - {model: mdn, label: mdn2, settings: {components: 2}}
  - {model: mdn, label: mdn4, settings: {components: 4}}
networks:
  hidden: [64, 64]
  activation: relu
  learning_rate: 0.005
  batch_size: 128
  epochs: 150
  max_steps: 1500
  patience: 25
  weight_precision: 1
seeds: 3

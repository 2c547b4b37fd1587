# The Winsorization paper's models on its 14-layer network, without noise: Tables 4, 6, 8, 10, A2.
title: The Winsorization paper's models
notebook: probabilistic
cases:
  - {dataset: california}
  - {dataset: mauna_loa_adjusted}
  - {dataset: mauna_loa}
  - {dataset: forest_fires}
  - {dataset: gdsc}
validation_fraction: 0.1
models:
  - concrete_dropout
  - vgp
  - exact_gp
  - flipout
  - {model: mdn, label: mdn2, settings: {components: 2}}
  - constant
networks:
  hidden: [52, 250, 300, 450, 202, 452, 50, 300, 200, 52, 400, 350, 450, 450]
  activation: relu
  learning_rate: 0.001
  batch_size: 128
  epochs: 150
  max_steps: 2000
  patience: 25
  weight_precision: 0.1
  input_precision: 0.1
  draws: 16
seeds: 1

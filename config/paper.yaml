# The papers' own networks, epochs and repeats, for a GPU cluster. What they do not state, such as
# the priors on weights, keeps its default. The grids have three seeds, the least for a verdict.
models:
  concrete_dropout: {drop_inputs: true}
  dvi: {prior: empirical, kl_weight: 1}
  exact_gp: {max_lengthscales: 1}
  flipout: {entropy_weight: 1}

studies:
  - hvbll_summary
  - extends: uci
    # In a model without a Bayesian last layer, the paper's features are one more hidden layer.
    models:
      [auto, hvbll_ensemble, robust, hvbll, vbll, ldbll,
       {model: mc_dropout, settings: &narrow {hidden: [128, 128, 128, 32], patience: null}},
       {model: pnn, settings: *narrow}, {model: swag, settings: *narrow},
       {model: dvi, settings: *narrow}, {model: mdn, settings: *narrow},
       deep_ensemble, constant, bayesian_ridge, gp_matern, extra_trees]
    networks: &tables
      <<: &hvbll
        learning_rate: 0.01
        batch_size: null
        max_steps: null
        noise_link: exp
        max_linear_inputs: 0
        # The noise term of Eq. 10 on every row.
        noise_prior_rows: 1000000
      hidden: [128, 128, 128]
      features: 32
      noise_hidden: [32]
      epochs: 10000
  - extends: era5
    models: &models
      [auto, hvbll_ensemble, robust, hvbll, vbll, ldbll,
       {model: mc_dropout, settings: &wide {hidden: [128, 128, 128, 64], patience: null}},
       {model: pnn, settings: *wide}, {model: swag, settings: *wide},
       {model: dvi, settings: *wide}, {model: mdn, settings: *wide},
       deep_ensemble, constant, bayesian_ridge, gp_matern, extra_trees]
    networks: &fields {<<: *tables, features: 64}
  - {extends: ncep, models: *models, networks: *fields}
  - {extends: laminate, models: *models, networks: *fields}
  - extends: toys
    networks:
      {<<: *hvbll, hidden: [32], features: 32, noise_hidden: [8, 8], noise_prior: 0.01, epochs: 5000}
  - extends: noise_prior
    test_rows: 20
    networks:
      <<: *hvbll
      hidden: [64, 64, 64]
      features: 16
      noise_hidden: [8]
      epochs: 20000
      weight_precision: 1
      input_precision: 0.05
  - extends: noise_estimates
    networks: {<<: *hvbll, hidden: [128, 128, 128, 128, 128, 64], epochs: 20000}
  # The Winsorization paper gives its layers, and neither its epochs nor its optimiser.
  - extends: winsor_models
    networks: &deep
      hidden: [52, 250, 300, 450, 202, 452, 50, 300, 200, 52, 400, 350, 450, 450]
      activation: relu
      learning_rate: 0.001
      batch_size: 128
      epochs: 200
      max_steps: null
      patience: 30
      weight_precision: 0.1
      input_precision: 0.1
      draws: 100
    seeds: 3
  - {extends: crop_yield, networks: *deep, seeds: 3}
  - extends: winsor_limits
    cases:
      - {dataset: crop_yield}
      - {dataset: california}
      - {dataset: mauna_loa_adjusted}
      - {dataset: mauna_loa}
      - {dataset: forest_fires}
      - {dataset: gdsc}
    networks: *deep
  - {extends: mdn_losses, cases: [{dataset: crop_yield}], networks: *deep, seeds: 100}
  - winsor_fraction
  - joint
  - robust
  - parts

jobs:
  group_by: [model, dataset, n_samples]
  max_cells: 100
  stack_cells: 50

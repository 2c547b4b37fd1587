# The search that chose each network's defaults: twelve trials for every model, on seeds that no
# reported figure uses. Run it with benchmarks/search.py.
studies:
  - extends: uci
    name: search
    title: Search for defaults
    smallest_size_only: true
    seeds: [100, 101, 102]
    models:
      - model: hvbll
        vary:
          <<: &shared {input_precision: [1, 3, 9], patience: [null, 30]}
          noise_precision: [0.6, 2]
      - {model: vbll, vary: {<<: *shared, weight_precision: [10, 30]}}
      - {model: ldbll, vary: {<<: *shared, derivative_weight: [0.003, 0.03]}}
      - {model: mc_dropout, vary: {<<: *shared, dropout: [0.02, 0.1]}}
      - {model: pnn, vary: {<<: *shared, beta: [0.5, 1]}}
      - {model: swag, vary: {<<: *shared, sgd_learning_rate: [0.003, 0.01]}}
      - {model: mdn, vary: {<<: *shared, components: [2, 3]}}
      - {model: deep_ensemble, vary: {<<: *shared, weight_precision: [10, 30]}}
      # Its prior is learned, so the weight of the KL term takes the place of a precision.
      - model: dvi
        vary: {kl_weight: [0.25, 0.5, 1], patience: [null, 30], prior: [empirical, fixed]}

# The quick benchmark: a slice of both papers' studies, offline, on bundled stand-ins for their data.
# docs/config.md lists every key.
#
# Snakemake merges a --configfile into this one. It replaces lists but merges mappings, so
# settings that only suit the quick run belong inside `studies`.
studies:
  - hvbll_summary
  - extends: uci
    title: Concrete strength (a stand-in)
    cases: [{dataset: concrete_rounded, sizes: 200}]
    models: &models [auto, robust, hvbll, vbll, ldbll, mc_dropout, pnn, swag, dvi, mdn,
                     constant, bayesian_ridge, gp_matern, extra_trees]
    seeds: 3
  - {extends: ncep, cases: [{dataset: ncep_five_days, sizes: 200}], models: *models, seeds: 3}
  - extends: laminate
    cases: [{dataset: laminate, settings: {specimens: 100}, sizes: 100}]
    models: *models
    seeds: 3
  - extends: toys
    cases:
      - {dataset: toy, name: toy28, settings: {equation: 28, amplitude: 0.1}, sizes: 200}
      - {dataset: toy, name: toy31, settings: {equation: 31, amplitude: 0.1}, sizes: 200}
    seeds: 3
  - extends: noise_prior
    models: [hvbll, {model: hvbll, vary: {noise_prior: [0.001, 0.05, 5]}}]
    networks: {epochs: 800, weight_precision: 1, input_precision: 0.05, noise_prior_rows: 160}
    seeds: 3
  - extends: noise_estimates
    cases:
      - {dataset: toy, name: toy28_10d, settings: {equation: 28, inputs: 10}, sizes: [50, 300]}
      - {dataset: toy, name: toy31_1d, settings: {equation: 31}, sizes: [20, 100]}
    seeds: 3
  - extends: winsor_limits
    cases: [{dataset: diabetes, sizes: 300}]
    limits: [0, 0.05, 0.25]

# Folders in which to look for a source before downloading it.
mirrors: [resources/mirror]

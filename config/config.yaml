# The quick benchmark: a slice of every study, offline. docs/config.md lists every key.
#
# Snakemake merges a --configfile into this one. It replaces lists but merges mappings, so
# settings that only suit the quick run belong inside `studies`.
studies:
  - hvbll_summary
  - extends: uci
    cases:
      - {dataset: concrete, omitted: [[], [0, 3, 6]], sizes: [200, 500]}
      - {dataset: wine, sizes: 500}
      - {dataset: airfoil, omitted: [[], [1, 4]], sizes: 200}
      - {dataset: power, omitted: [[0, 2]], sizes: 500}
    seeds: 3
  - {extends: ncep, smallest_size_only: true, seeds: 3}
  - extends: laminate
    cases: [{dataset: laminate, settings: {specimens: 300}, sizes: 200}]
    seeds: 3
  - extends: parts
    cases: [{dataset: concrete, sizes: 200}, {dataset: airfoil, sizes: 200}]
    seeds: 3
  - {extends: toys, smallest_size_only: true, seeds: 3}
  - extends: noise_prior
    models:
      - hvbll
      - {model: hvbll, vary: &priors {noise_prior: [0.001, 0.05, 5]}}
      - {model: vbll, vary: *priors}
    networks: {epochs: 800, weight_precision: 1, input_precision: 0.05}
    seeds: 3
  - extends: noise_estimates
    cases:
      - {dataset: toy, name: toy28_10d, settings: {equation: 28, inputs: 10}, sizes: [50, 1000]}
      - {dataset: toy, name: toy31_1d, settings: {equation: 31}, sizes: [20, 100, 1000]}
      - {dataset: toy, name: toy31_4d, settings: {equation: 31, inputs: 4}, sizes: [100, 1000]}
    seeds: 3
  - extends: winsor_models
    cases: [{dataset: california, sizes: 1000}, {dataset: mauna_loa_adjusted}]
    networks: {activation: relu, batch_size: 128, epochs: 100, weight_precision: 1, learning_rate: 0.01}
  - extends: winsor_limits
    cases: [{dataset: california, sizes: 800}]
    limits: [0, 0.05, 0.15, 0.25]
    seeds: 1
  - {extends: joint, cases: [{dataset: concrete, sizes: 300}], limits: [0, 0.05], seeds: 2}

# Folders in which to look for a source before downloading it.
mirrors: [resources/mirror]

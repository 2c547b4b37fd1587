# Every documented key of the first release.
studies:
  - name: mine
    title: My study
    notebook: my_notebook.py
    cases:
      - {dataset: coupons}
      - {dataset: airfoil, omitted: [[0]], sizes: [40, 60]}
    smallest_size_only: true
    models:
      - constant
      - {model: hvbll, label: small, settings: {epochs: 10}, vary: {features: [4]}}
      - {model: "my_model.py:Neighbours", settings: {k: 5}}
    networks: {hidden: [6]}
    folds: 5
    seeds: 2
    seeds_at_larger_sizes: 1
    noise_methods: [neighbours]
  - extends: winsor_limits
    notebook: fraction
    cases: [{dataset: toy, name: toy28, settings: {equation: 28, rows: 500}, sizes: 40}]
    models: [bayesian_ridge]
    test_rows: 10
    test_fraction: 0.2
    validation_fraction: 0.1
    noise_sites: [target]
    noise_fractions: [0.5]
    noise_scale: 2
    limits: [0, 0.1]
    clip: noise_site
    seeds: [3]
  - {name: left_out, summarises: [mine]}
only: [mine, winsor_limits]
models: {hvbll: {noise_hidden: [3]}}
datasets:
  coupons: {path: tests.csv, target: strength, group: specimen, drop: [tested], na_values: [-999]}
mirrors: [resources/mirror]
sources: {airfoil: {url: "https://example.org/airfoil.zip"}}
offline: true
results: results
device: cpu
gpus: false
cluster: {account: null, partition: null, gpu_partition: null, gpu_model: null}
jobs: {group_by: [], max_cells: 50, stack_cells: 5, threads: 1}
architecture: {study: winsor_limits, model: network, layers: [2, 3], widths: [4, 8], trials: 2}

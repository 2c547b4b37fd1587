# Many tables, and the rivals that people use: pip install '.[rivals]'. Give it a `folder` or
# `openml_tasks` in place of the bundled tables: see docs/config.md.
title: Many tables, and the rivals
notebook: broad
cases:
  - {dataset: concrete}
  - {dataset: airfoil}
  - {dataset: forest_fires}
  - {dataset: wine, sizes: 1000}
  - {dataset: power, sizes: 1000}
  - {dataset: california, sizes: 1000}
models:
  - auto
  - {model: auto, label: auto quick, settings: {effort: quick}}
  - gp_multiscale
  - extra_trees
  - catboost
  - lightgbm
  - ngboost
  - quantile_forest
  - conformal
  - constant
folds: 5
seeds: 5

# Appendices E and H of the HVBLL paper: four tables, in 19 variants that hide some inputs.
title: UCI tables
notebook: benchmark
cases:
  - dataset: concrete
    omitted: [[], [0, 3], [0, 3, 6], [0, 4, 6], [0, 5, 7]]
    sizes: [200, 500, 1000]
  - dataset: wine
    omitted: [[], [1, 6, 10], [5, 7, 10], [1, 5, 6, 7, 10]]
    sizes: [500, 1000, 4000]
  - dataset: airfoil
    omitted: [[], [0], [1, 4], [2, 4], [2, 3, 4]]
    sizes: [200, 500, 1000]
  - dataset: power
    omitted: [[], [0], [0, 1], [0, 2], [0, 1, 2]]
    sizes: [500, 1000, 4000]
models: [auto, hvbll_ensemble, robust,
         hvbll, vbll, ldbll, mc_dropout, pnn, swag, dvi, mdn, deep_ensemble,
         constant, bayesian_ridge, gp_matern, extra_trees]
# hvbll does not choose this weight here, since its rivals choose no setting either.
networks: {noise_prior_rows: 160}
seeds: 10

# Both papers at once: the models and data of one, under the noise and clipping of the other.
title: HVBLL under Cauchy noise
notebook: joint
cases:
  - {dataset: concrete, sizes: 500}
  - {dataset: wine, sizes: 500}
  - {dataset: airfoil, sizes: 500}
  - {dataset: power, sizes: 500}
  - {dataset: ncep, sizes: 500}
  - {dataset: laminate, sizes: 500}
validation_fraction: 0.1
noise_sites: [none, target, features, both]
limits: [0, 0.05, 0.15]
models: [hvbll, vbll, gp_matern, robust, auto]
# hvbll does not choose this weight here, since its rivals choose no setting either.
networks: {noise_prior_rows: 160}
seeds: 10

# Section 4.2 and appendix C of the HVBLL paper.
title: The noise prior
notebook: noise_prior
cases:
  - {dataset: toy, name: toy13, settings: {equation: 13, amplitude: 0.05}, sizes: [20, 200]}
test_rows: 500
models:
  - hvbll
  - vbll
  - {model: hvbll, vary: &priors {noise_prior: [0.001, 0.01, 0.05, 0.2, 1, 5]}}
  - {model: vbll, vary: *priors}
# Four waves need longer training and a looser weight prior than a small table does.
networks: {epochs: 1500, weight_precision: 1, input_precision: 0.05, noise_prior_rows: 160}
seeds: 10

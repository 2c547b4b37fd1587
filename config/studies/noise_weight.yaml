# How far the weight of HVBLL's noise prior flattens the noise that it learns, and what that buys.
title: The weight of the noise prior
notebook: noise_weight
cases:
  - {dataset: toy, name: toy28, settings: {equation: 28, amplitude: 0.1}, sizes: [200, 2000]}
  - {dataset: toy, name: toy29, settings: {equation: 29, amplitude: 0.2}, sizes: [200, 2000]}
  - {dataset: toy, name: toy30, settings: {equation: 30, amplitude: 0.2}, sizes: [200, 2000]}
  - {dataset: toy, name: toy31, settings: {equation: 31, amplitude: 0.1}, sizes: [200, 2000]}
test_rows: 2000
models:
  - {model: hvbll, vary: {noise_prior_rows: [0, 40, 160, 1000000, choose]}}
seeds: 5

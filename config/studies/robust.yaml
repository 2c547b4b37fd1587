# The Winsorization paper's noise, met by models that are told neither its site nor a limit.
title: Cauchy noise without a limit
notebook: robust
cases: [{dataset: california}]
validation_fraction: 0.1
noise_sites: [none, target, features, both]
models:
  - robust
  - {model: hvbll_ensemble, label: robust without heavy tails (hvbll_ensemble)}
  - auto
  - {model: auto, label: auto without screening, settings: {screen: false}}
seeds: 1

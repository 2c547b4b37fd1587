# Tables 1 and 2 and the maps of the Winsorization paper. docs/data.md says how to get its data.
extends: winsor_models
name: crop_yield
title: Crop yield
notebook: crop_yield
cases:
  - {dataset: crop_yield}
  - {dataset: crop_yield, name: place_and_year, settings: {weather: false}}
models:
  - lasso
  - random_forest
  - {model: svr, label: svr_rbf}
  - {model: svr, label: svr_polynomial, settings: {kernel: polynomial, c: 1}}
  - {model: concrete_dropout, label: concrete_dropout_3_layers, settings: {hidden: [64, 64, 64]}}
  - network
  - concrete_dropout
  - vgp
  - flipout
  - {model: flipout, label: flipout_early, settings: {layers: early}}
  - {model: flipout, label: flipout_middle, settings: {layers: middle}}
  - {model: flipout, label: flipout_final, settings: {layers: final}}
  - {model: mdn, label: mdn2, settings: {components: 2}}
  - {model: mdn, label: mdn3, settings: {components: 3}}
  - {model: mdn, label: mdn4, settings: {components: 4}}
  - exact_gp
  - constant

# What each part of Aleator's own models adds. A label "m without p" is compared with the label m.
extends: uci
name: parts
title: What each part adds
notebook: parts
smallest_size_only: true
models:
  - auto
  - model: auto
    label: auto without the GP at several scales
    settings: {parts: [linear, quantile_trees, embedded, hvbll, gp]}
  - model: auto
    label: auto without networks with embeddings
    settings: {parts: [linear, quantile_trees, multiscale, hvbll, gp]}
  - model: auto
    label: auto without HVBLLs
    settings: {parts: [linear, quantile_trees, multiscale, embedded, gp]}
  - model: auto
    label: auto without the Matérn GP
    settings: {parts: [linear, quantile_trees, multiscale, embedded, hvbll]}
  - model: auto
    label: auto without trees
    settings: {parts: [linear, multiscale, embedded, hvbll, gp]}
  - model: auto
    label: auto without the linear part
    settings: {parts: [quantile_trees, multiscale, embedded, hvbll, gp]}
  - {model: auto, label: auto without the sharp blend, settings: {blend: mixture}}
  - {model: auto, label: auto without fitted weights, settings: {weights: equal}}
  - {model: auto, label: auto without warping, settings: {warp: false}}
  - hvbll_ensemble
  - {model: hvbll_ensemble, label: hvbll_ensemble without warping, settings: {warp: false}}
  - {model: hvbll_ensemble, label: hvbll_ensemble without calibration, settings: {calibrate: false}}
  - {model: hvbll, label: hvbll_ensemble without folds + warping + calibration}
  - robust
  - {model: hvbll_ensemble, label: robust without heavy tails (hvbll_ensemble)}
seeds: 5

# What each part of Aleator's own models adds. A label "m without p" is compared with the label m.
extends: uci
name: parts
title: What each part adds
notebook: parts
smallest_size_only: true
models:
  - auto
  - {model: auto, label: auto without HVBLLs, settings: {parts: [mdn, gp, trees]}}
  - {model: auto, label: auto without MDNs, settings: {parts: [hvbll, gp, trees]}}
  - {model: auto, label: auto without the GP, settings: {parts: [hvbll, mdn, trees]}}
  - {model: auto, label: auto without trees, settings: {parts: [hvbll, mdn, gp]}}
  - {model: auto, label: auto without fitted weights, settings: {weights: equal}}
  - {model: auto, label: auto without warping, settings: {warp: false}}
  - hvbll_ensemble
  - {model: hvbll_ensemble, label: hvbll_ensemble without warping, settings: {warp: false}}
  - {model: hvbll_ensemble, label: hvbll_ensemble without calibration, settings: {calibrate: false}}
  - {model: hvbll, label: hvbll_ensemble without folds + warping + calibration}
  - robust
  - {model: hvbll_ensemble, label: robust without heavy tails (hvbll_ensemble)}
seeds: 5

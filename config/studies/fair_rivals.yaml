# The strongest rivals of `auto`, with its warp of the inputs and its care for copied rows.
extends: uci
name: fair_rivals
title: Rivals with the same help
notebook: fair_rivals
smallest_size_only: true
models:
  - auto
  - gp_matern
  - extra_trees
  - dvi
  - {model: helped, label: gp_matern helped, settings: {rival: gp_matern}}
  - {model: helped, label: extra_trees helped, settings: {rival: extra_trees}}
  - {model: helped, label: dvi helped, settings: {rival: dvi}}

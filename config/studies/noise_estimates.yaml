# Section 4.3 and appendix D of the HVBLL paper: the 36 cases of its Table 3.
title: Estimating the noise level
notebook: noise_estimates
cases:
  - {dataset: toy, name: toy28_1d, settings: {equation: 28, inputs: 1}, sizes: [20, 100, 1000]}
  - {dataset: toy, name: toy28_10d, settings: {equation: 28, inputs: 10}, sizes: [50, 1000, 10000]}
  - {dataset: toy, name: toy28_100d, settings: {equation: 28, inputs: 100}, sizes: [100, 1000, 10000]}
  - {dataset: toy, name: toy29_1d, settings: {equation: 29, inputs: 1}, sizes: [20, 100, 1000]}
  - {dataset: toy, name: toy29_2d, settings: {equation: 29, inputs: 2}, sizes: [50, 1000, 10000]}
  - {dataset: toy, name: toy29_4d, settings: {equation: 29, inputs: 4}, sizes: [100, 1000, 10000]}
  - {dataset: toy, name: toy30_1d, settings: {equation: 30, inputs: 1}, sizes: [20, 100, 1000]}
  - {dataset: toy, name: toy30_10d, settings: {equation: 30, inputs: 10}, sizes: [50, 1000, 10000]}
  - {dataset: toy, name: toy30_100d, settings: {equation: 30, inputs: 100}, sizes: [100, 1000, 10000]}
  - {dataset: toy, name: toy31_1d, settings: {equation: 31, inputs: 1}, sizes: [20, 100, 1000]}
  - {dataset: toy, name: toy31_2d, settings: {equation: 31, inputs: 2}, sizes: [50, 1000, 10000]}
  - {dataset: toy, name: toy31_4d, settings: {equation: 31, inputs: 4}, sizes: [100, 1000, 10000]}
test_rows: 200
noise_methods: [neighbours, kmeans, gp]
noise_group_size: 5
models: [mc_dropout]
seeds: 10

# Section 4.1 of the HVBLL paper, which has only the size 200.
title: Toy functions
notebook: toys
cases:
  - {dataset: toy, name: toy28, settings: {equation: 28, amplitude: 0.1}, sizes: [200, 2000]}
  - {dataset: toy, name: toy29, settings: {equation: 29, amplitude: 0.2}, sizes: [200, 2000]}
  - {dataset: toy, name: toy30, settings: {equation: 30, amplitude: 0.2}, sizes: [200, 2000]}
  - {dataset: toy, name: toy31, settings: {equation: 31, amplitude: 0.1}, sizes: [200, 2000]}
test_rows: 2000
models: [hvbll, vbll]
# hvbll does not choose this weight here, since its rivals choose no setting either.
networks: {noise_prior_rows: 160}
seeds: 10

# Every study of both papers, on networks, sizes and seeds that two cores can afford.
studies:
  - hvbll_summary
  - extends: uci
    <<: &sizes
      middle_sizes: false
      # All seeds go to the two models of the paper's main claim. The others keep seeds 0 to 4, so
      # they have five at the smallest size and three at the largest.
      seeds: 20
      seeds_at_larger_sizes: [0, 1, 2, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
        22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39]
      models:
        - {model: auto, seeds: 5}
        - {model: hvbll_ensemble, seeds: 5}
        - {model: robust, seeds: 5}
        - hvbll
        - vbll
        - {model: ldbll, seeds: 5}
        - {model: mc_dropout, seeds: 5}
        - {model: pnn, seeds: 5}
        - {model: swag, seeds: 5}
        - {model: dvi, seeds: 5}
        - {model: mdn, seeds: 5}
        - {model: deep_ensemble, seeds: 5}
        - {model: constant, seeds: 5}
        - {model: bayesian_ridge, seeds: 5}
        - {model: gp_matern, seeds: 5}
        - {model: extra_trees, seeds: 5}
  - {extends: era5, <<: *sizes}
  - {extends: ncep, <<: *sizes}
  - {extends: laminate, <<: *sizes}
  - extends: uci
    name: uci_other_splits
    title: UCI tables on ten other splits
    smallest_size_only: true
    models: [auto, extra_trees]
    seeds: [10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
  - {extends: fair_rivals, seeds: 5}
  - {extends: parts, seeds: 3}
  - toys
  - noise_prior
  - noise_weight
  - {extends: noise_weight_uci, seeds: 3}
  - noise_estimates
  - extends: winsor_models
    # All seeds go to the two models that a claim compares.
    models:
      - {model: concrete_dropout, seeds: 1}
      - {model: vgp, seeds: 1}
      - {model: exact_gp, seeds: 1}
      - {model: flipout, seeds: 1}
      - {model: flipout, label: flipout_full_kl, settings: {entropy_weight: 1}}
      - {model: mdn, label: mdn2, settings: {components: 2}}
      - constant
    seeds: 40
  - crop_yield
  - {extends: crop_yield_ncep, seeds: 3}
  # Errors under Cauchy noise vary much from seed to seed, and the claims rest on these two.
  - {extends: winsor_limits, seeds: 8}
  - {extends: mdn_losses, seeds: 20}
  - winsor_fraction
  - {extends: joint, seeds: 3}
  - {extends: robust, seeds: 3}

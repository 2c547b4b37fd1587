# Every study, case and model, on networks and schedules that two cores can afford.
studies:
  - hvbll_summary
  - {extends: uci, seeds_at_larger_sizes: 3}
  - {extends: era5, seeds_at_larger_sizes: 3}
  - {extends: ncep, seeds_at_larger_sizes: 3}
  - {extends: laminate, seeds_at_larger_sizes: 4}
  - extends: uci
    name: uci_other_splits
    title: UCI tables on ten other splits
    smallest_size_only: true
    models: [auto, extra_trees]
    seeds: [10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
  - {extends: parts, seeds: 3}
  - toys
  - noise_prior
  - noise_estimates
  - winsor_models
  - crop_yield
  - crop_yield_ncep
  - {extends: winsor_limits, seeds: 1}
  - {extends: winsor_fraction, seeds: 1}
  - mdn_losses
  - {extends: joint, seeds: 3}
  - {extends: robust, seeds: 3}

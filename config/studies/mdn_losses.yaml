# Appendix A of the Winsorization paper.
extends: winsor_limits
name: mdn_losses
title: Losses for mixture density networks
notebook: mdn_losses
cases: [{dataset: crop_yield}, {dataset: crop_yield_ncep}, {dataset: california, sizes: 2000}]
limits: 0
models:
  - model: mdn
    label: mdn4
    settings: {components: 4}
    vary: {loss: [nll, mse, log_cosh, nll_log_cosh, heteroscedastic, nll_kl, median_ae]}

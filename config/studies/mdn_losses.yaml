# Appendix A of the Winsorization paper, on the tables of its other claims.
extends: winsor_limits
name: mdn_losses
title: Losses for mixture density networks
notebook: mdn_losses
limits: 0
models:
  - model: mdn
    label: mdn4
    settings: {components: 4}
    vary: {loss: [nll, mse, log_cosh, nll_log_cosh, heteroscedastic, nll_kl, median_ae]}

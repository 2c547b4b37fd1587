# The HVBLL paper's main claim at its own size: its network and 10,000 epochs (appendix H) on the
# smallest UCI samples. A label "m short" is the model m with Aleator's defaults.
extends: uci
name: paper_size
title: The small UCI tables at the paper's size
notebook: paper_size
smallest_size_only: true
models:
  - model: hvbll
    settings:
      <<: &last_layer
        <<: &training
          learning_rate: 0.01
          epochs: 10000
          batch_size: null
          max_steps: null
          patience: null
        hidden: [128, 128, 128]
        features: 32
        max_linear_inputs: 0
      noise_prior_rows: 1000000
      noise_hidden: [32]
      noise_link: exp
  - {model: vbll, settings: {<<: *last_layer, noise_prior_rows: 1000000}}
  - {model: ldbll, settings: *last_layer}
  # For these, the paper's 32 features are one more layer.
  - {model: mc_dropout, settings: &network {<<: *training, hidden: [128, 128, 128, 32]}}
  - {model: pnn, settings: *network}
  - {model: swag, settings: *network}
  - {model: dvi, settings: {<<: *network, prior: empirical, kl_weight: 1}}
  - {model: mdn, settings: *network}
  - {model: hvbll, label: hvbll short}
  - {model: vbll, label: vbll short}
  - {model: ldbll, label: ldbll short}
  - {model: mc_dropout, label: mc_dropout short}
  - {model: pnn, label: pnn short}
  - {model: swag, label: swag short}
  - {model: dvi, label: dvi short}
  - {model: mdn, label: mdn short}
  - constant
seeds: 3

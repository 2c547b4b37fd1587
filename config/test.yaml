# The least that touches every rule.
studies:
  - extends: uci
    title: Concrete strength (a stand-in)
    cases:
      - {dataset: concrete_rounded, omitted: [[], [0]], sizes: 200}
    models: [hvbll, constant]
    networks: {epochs: 50, noise_prior_rows: 160}
    seeds: 2

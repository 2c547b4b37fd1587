# The least that touches every rule.
studies:
  - extends: uci
    cases:
      - {dataset: airfoil, omitted: [[], [0]], sizes: 200}
    models: [hvbll, constant]
    networks: {epochs: 50}
    seeds: 2

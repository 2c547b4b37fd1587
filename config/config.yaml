# The quick benchmark: offline, on bundled data. docs/config.md lists every key.
#
# Snakemake merges a --configfile into this one. It replaces lists but merges mappings, so
# settings that only suit the quick run belong inside `studies`.
studies:
  - extends: uci
    smallest_size_only: true
    seeds: 3

# Folders in which to look for a source before downloading it.
mirrors: [resources/mirror]

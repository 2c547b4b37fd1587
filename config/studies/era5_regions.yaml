# The weather study on ERA5 files of your own. These are two small regions, as docs/data.md says.
extends: era5
name: era5_regions
title: ERA5 temperatures of two small regions
cases:
  - dataset: era5
    name: sri_lanka
    sizes: &sizes [300, 1000]
    settings:
      <<: &all {years: null, months: null, days: null, hours: null}
      files: [era5/*sri-lanka*.nc]
      region: [9.75, 79.75, 6, 81.75]
      grid: [16, 9]
  - dataset: era5
    name: england
    sizes: *sizes
    settings: {<<: *all, files: [era5/england*.grib], region: [52, -1, 51, 0], grid: [5, 5]}
models: [auto, hvbll, vbll, constant]
test_rows: 2000
seeds: 5

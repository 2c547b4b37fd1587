# The crop yield study on bundled data, for runs without a network.
extends: crop_yield
name: crop_yield_ncep
title: Crop yield with NCEP temperatures (a stand-in)
cases:
  - {dataset: crop_yield_ncep}
  - {dataset: crop_yield_ncep, name: place_and_year_ncep, settings: {weather: false}}

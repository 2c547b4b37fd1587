# The crop yield study with NCEP's temperatures, for runs without NOAA's large weather files.
extends: crop_yield
name: crop_yield_ncep
title: Crop yield with NCEP temperatures (a stand-in)
cases:
  - {dataset: crop_yield_ncep}
  - {dataset: crop_yield_ncep, name: place_and_year_ncep, settings: {weather: false}}

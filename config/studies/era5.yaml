# Appendices F and I of the HVBLL paper. It needs the network: docs/data.md has the three ways in.
extends: uci
name: era5
title: ERA5 temperatures
notebook: weather
cases: [{dataset: era5, sizes: [500, 4000, 20000]}]

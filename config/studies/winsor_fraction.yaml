# What the Winsorization paper leaves for later: noise in only some of the rows.
extends: winsor_limits
name: winsor_fraction
title: Noise in a fraction of the rows
notebook: fraction
cases: [{dataset: california, sizes: 2000}, {dataset: concrete}]
noise_sites: [target, features]
noise_fractions: [0.01, 0.05, 0.2, 1]
limits: [0, 0.01, 0.05, 0.1, 0.2]

# The HVBLL paper's weather task on bundled data, for runs without a network.
extends: uci
name: ncep
title: NCEP temperatures (a stand-in)
notebook: weather
cases: [{dataset: ncep, sizes: [500, 4000, 20000]}]

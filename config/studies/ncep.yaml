# The HVBLL paper's weather task on one small download, for runs without ERA5.
extends: uci
name: ncep
title: NCEP temperatures (a stand-in)
notebook: weather
cases: [{dataset: ncep, sizes: [500, 4000, 20000]}]

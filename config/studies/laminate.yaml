# Appendices G and J of the HVBLL paper.
extends: uci
name: laminate
title: Composite laminate (regenerated)
notebook: laminate
cases: [{dataset: laminate, sizes: [500, 1000, 4000]}]

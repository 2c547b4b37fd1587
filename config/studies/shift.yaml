# The tables and rivals of `broad`, tested away from their training rows: beyond the range of an
# input, and in an unseen cluster. Give it a `folder` or `openml_tasks`: see docs/config.md.
extends: broad
name: shift
title: Unseen conditions
notebook: shift
split: [range, cluster]
max_split_rows: 600
skip_unsplittable: true
# The tables are the evidence, so one split of each will do.
folds: null
seeds: 1

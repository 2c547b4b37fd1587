# The 35 tasks of OpenML-CTR23 (Fischer, Feurer and Bischl 2023), on their own splits.
extends: broad
name: ctr23
title: OpenML-CTR23
openml_tasks: [361234, 361235, 361236, 361237, 361241, 361242, 361243, 361244, 361247, 361249,
               361250, 361251, 361252, 361253, 361254, 361255, 361256, 361257, 361258, 361259,
               361260, 361261, 361264, 361266, 361267, 361268, 361269, 361272, 361616, 361617,
               361618, 361619, 361621, 361622, 361623]
# The first split of each task. More seeds take further ones, as far as every task has them.
seeds: 1

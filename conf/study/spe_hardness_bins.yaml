# Liu et al. 2020, Figure 3.
title: Self-paced under-sampling on the checkerboard
common: experiment=spe dataset=checkerboard
metrics: [test/aucprc]
unit: fraction
figure: hardness_bins
seconds_per_run: 2
rows:
  tree: learner=tree
  LightGBM: learner=lightgbm

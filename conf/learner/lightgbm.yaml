_target_: lightgbm.LGBMClassifier
n_estimators: 10
learning_rate: 0.1
num_leaves: 31
min_child_samples: 20
force_col_wise: true # else LightGBM chooses by timing
n_jobs: 1
verbose: -1

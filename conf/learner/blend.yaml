_target_: ltlearn.tabular.BlendClassifier
boosting_rounds: 30
n_trees: 10
n_centres: 128

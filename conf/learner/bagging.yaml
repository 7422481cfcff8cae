_target_: sklearn.ensemble.BaggingClassifier
n_estimators: 10

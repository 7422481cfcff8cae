title: Credit-card fraud
source: Liu et al. 2020, Table IV
common: dataset=credit_fraud evaluation.protocol=paper evaluation.bootstrap=0
metrics: [selected_on_test/aucprc, selected_on_test/f1, selected_on_test/gm, selected_on_test/mcc, test/aucprc, test/f1, test/mcc]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
unit: fraction
seconds_per_run: 30
rows:
  KNN: learner=knn
  DT: learner=tree
  MLP: learner=mlp
columns:
  RandUnder: experiment=random_under
  Clean: experiment=clean
  SMOTE: experiment=smote
  Easy: experiment=easy_ensemble
  Cascade: experiment=balance_cascade
  SPE: experiment=spe
published:
  KNN:
    selected_on_test/aucprc: [0.052, 0.677, 0.352, 0.162, 0.676, 0.752]
    selected_on_test/f1: [0.112, 0.821, 0.559, 0.250, 0.792, 0.843]
    selected_on_test/gm: [0.228, 0.822, 0.593, 0.399, 0.810, 0.852]
    selected_on_test/mcc: [0.222, 0.822, 0.592, 0.650, 0.815, 0.855]
  DT:
    selected_on_test/aucprc: [0.014, 0.598, 0.088, 0.339, 0.592, 0.783]
    selected_on_test/f1: [0.032, 0.767, 0.177, 0.478, 0.737, 0.838]
    selected_on_test/gm: [0.119, 0.778, 0.303, 0.548, 0.749, 0.843]
    selected_on_test/mcc: [0.124, 0.780, 0.310, 0.409, 0.778, 0.831]
  MLP:
    selected_on_test/aucprc: [0.225, 0.001, 0.527, 0.605, 0.738, 0.747]
    selected_on_test/f1: [0.388, 0.003, 0.725, 0.762, 0.803, 0.811]
    selected_on_test/gm: [0.494, 0.040, 0.665, 0.748, 0.806, 0.828]
    selected_on_test/mcc: [0.178, 0.000, 0.718, 0.705, 0.744, 0.826]

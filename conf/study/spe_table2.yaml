# The checkerboard has no copies, so a run under the paper's protocol gives the honest figure (test/) too.
title: Six methods and eight learners on the checkerboard
source: Liu et al. 2020, Table II
common: dataset=checkerboard evaluation.protocol=paper evaluation.bootstrap=0
metrics: [selected_on_test/aucprc, test/aucprc]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
unit: fraction
seconds_per_run: 2
rows:
  KNN: learner=knn
  DT: learner=tree
  MLP: learner=mlp
  SVM: learner=svm
  # Stumps cannot learn a checkerboard. The published row is close to that of the tree.
  AdaBoost: learner=adaboost +learner.estimator._target_=sklearn.tree.DecisionTreeClassifier +learner.estimator.max_depth=10
  Bagging: learner=bagging
  RandForest: learner=random_forest
  GBDT: learner=lightgbm
columns:
  RandUnder: experiment=random_under
  Clean: experiment=clean
  SMOTE: experiment=smote
  Easy: experiment=easy_ensemble
  Cascade: experiment=balance_cascade
  SPE: experiment=spe
published:
  KNN: [0.281, 0.382, 0.271, 0.411, 0.409, 0.498]
  DT: [0.236, 0.365, 0.299, 0.463, 0.376, 0.566]
  MLP: [0.562, 0.138, 0.615, 0.610, 0.582, 0.656]
  SVM: [0.306, 0.405, 0.324, 0.386, 0.456, 0.518]
  AdaBoost: [0.226, 0.362, 0.297, 0.487, 0.391, 0.570]
  Bagging: [0.273, 0.401, 0.316, 0.436, 0.389, 0.568]
  RandForest: [0.260, 0.229, 0.306, 0.454, 0.402, 0.572]
  GBDT: [0.553, 0.602, 0.591, 0.645, 0.648, 0.680]

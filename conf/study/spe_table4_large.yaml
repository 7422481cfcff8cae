title: Record Linkage and PaySim with LightGBM
source: Liu et al. 2020, Table IV
common: learner=lightgbm evaluation.protocol=paper evaluation.bootstrap=0
metrics: [selected_on_test/aucprc, selected_on_test/f1, selected_on_test/gm, selected_on_test/mcc, test/aucprc, test/f1, test/mcc]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
unit: fraction
seconds_per_run: 30
rows:
  Record Linkage: dataset=record_linkage
  PaySim: dataset=paysim
columns:
  RandUnder: experiment=random_under
  Easy: experiment=easy_ensemble
  Cascade: experiment=balance_cascade
  SPE: experiment=spe
published:
  Record Linkage:
    selected_on_test/aucprc: [0.988, 0.999, 1.000, 1.000]
    selected_on_test/f1: [0.995, 0.996, 0.998, 0.998]
    selected_on_test/gm: [0.994, 0.996, 0.998, 0.998]
    selected_on_test/mcc: [0.780, 0.884, 0.940, 0.998]
  PaySim:
    selected_on_test/aucprc: [0.278, 0.676, 0.776, 0.944]
    selected_on_test/f1: [0.446, 0.709, 0.851, 0.885]
    selected_on_test/gm: [0.530, 0.735, 0.851, 0.885]
    selected_on_test/mcc: [0.290, 0.722, 0.856, 0.876]

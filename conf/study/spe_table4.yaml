title: KDD Cup 1999 (the 10% file) with AdaBoost
source: Liu et al. 2020, Table IV, on the full file
common: learner=adaboost evaluation.bootstrap=0
metrics: [selected_on_test/aucprc, selected_on_test/f1, selected_on_test/gm, selected_on_test/mcc, test/aucprc, test/f1, test/mcc]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
unit: fraction
seconds_per_run: 3
rows:
  PRB with copies: dataset=kdd_dos_vs_prb evaluation.protocol=paper
  PRB without copies: dataset=kdd_dos_vs_prb
  R2L with copies: dataset=kdd_dos_vs_r2l evaluation.protocol=paper
  R2L without copies: dataset=kdd_dos_vs_r2l
columns:
  RandUnder: experiment=random_under
  Easy: experiment=easy_ensemble
  Cascade: experiment=balance_cascade
  SPE: experiment=spe
published:
  PRB with copies:
    selected_on_test/aucprc: [0.930, 0.995, 1.000, 1.000]
    selected_on_test/f1: [0.962, 0.997, 0.999, 0.999]
    selected_on_test/gm: [0.964, 0.997, 0.998, 0.999]
    selected_on_test/mcc: [0.956, 0.992, 0.993, 0.999]
  R2L with copies:
    selected_on_test/aucprc: [0.034, 0.108, 0.945, 0.999]
    selected_on_test/f1: [0.050, 0.259, 0.965, 0.991]
    selected_on_test/gm: [0.164, 0.329, 0.967, 0.988]
    selected_on_test/mcc: [0.175, 0.214, 0.905, 0.986]

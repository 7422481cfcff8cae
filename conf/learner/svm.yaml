_target_: sklearn.svm.SVC
C: 1000

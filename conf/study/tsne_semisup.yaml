title: Features on SVHN-LT, without and with unlabelled images
source: Yang and Xu 2020, Table 1b; the picture is their Figure 1
common: experiment=ce dataset=svhn_lt dataset.imbalance_ratio=50
unit: error
figure: tsne
rows:
  CE: unlabeled=none
  CE + pool: unlabeled=extra unlabeled.imbalance_ratio=50
published:
  CE: 17.50
  CE + pool: 13.16

# Zhou et al. 2020, Figure 2. Both of its panels take their backbones from CIFAR-100. The paper gives no schedule for
# the heads, so they get the backbones'; a frozen epoch costs a third.
title: Representation against classifier learning on CIFAR-10-LT at imbalance 50
common: dataset.imbalance_ratio=50
unit: error
figure: heatmap
bases:
  ce: experiment=ce dataset=cifar100_lt
  reweight: experiment=reweight dataset=cifar100_lt
  resample: experiment=resample dataset=cifar100_lt
rows:
  CE head: experiment=ce dataset=cifar10_lt
  RW head: experiment=reweight dataset=cifar10_lt
  RS head: experiment=resample dataset=cifar10_lt
columns:
  CE features: pretrain=run pretrain.root=@ce pretrain.freeze=true
  RW features: pretrain=run pretrain.root=@reweight pretrain.freeze=true
  RS features: pretrain=run pretrain.root=@resample pretrain.freeze=true

# The training images that the long-tailed split dropped, pseudo-labelled (Yang and Xu 2020).
_target_: ltlearn.vision.stages.pseudo_label.PseudoLabel
source: left_out
teacher: null # a finished run; by default this experiment, trained without the pool
omega: 1.0 # the weight of a pseudo-labelled image
threshold: 0.0 # the teacher's least confidence
batch_factor: 2 # the paper doubles the batch
size: null # a multiple of the labelled images; by default all, or 5 if one of the next two is set
imbalance_ratio: null # rho_U
relevance: 1.0 # the share of the pool that is of the task's classes
irrelevant: cifar100 # or folder
irrelevant_root: ${data_dir}/cifar100

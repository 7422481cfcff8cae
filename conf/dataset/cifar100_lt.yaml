defaults:
  - /family@_global_: small_images
  - _self_

_target_: ltlearn.vision.CIFAR100LT
name: cifar100_lt
root: ${data_dir}/cifar100
cache_dir: null
download: true

defaults:
  - /family@_global_: small_images
  - _self_

_target_: ltlearn.vision.CIFAR10LT
name: cifar10_lt
root: ${data_dir}/cifar10
cache_dir: null
download: true

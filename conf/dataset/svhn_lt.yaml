defaults:
  - /family@_global_: small_images
  - _self_

_target_: ltlearn.vision.SVHNLT
name: svhn_lt
root: ${data_dir}/svhn
cache_dir: null
download: true
max_per_class: 1000

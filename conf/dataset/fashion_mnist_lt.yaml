defaults:
  - /family@_global_: small_images
  - _self_

_target_: ltlearn.vision.FashionMNISTLT
name: fashion_mnist_lt
root: ${data_dir}/fashion_mnist
cache_dir: null
download: true

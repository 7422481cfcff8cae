defaults:
  - /family@_global_: large_images
  - _self_

_target_: ltlearn.vision.ImageNetLT
name: imagenet_lt
root: ${data_dir}/imagenet_lt
lists: null # the folder of the official list files; by default the root

defaults:
  - /family@_global_: scenes
  - _self_

_target_: ltlearn.vision.PlacesLT
name: places_lt
root: ${data_dir}/places_lt
lists: null # the folder of the official list files; by default the root

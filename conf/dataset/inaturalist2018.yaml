defaults:
  - /family@_global_: species
  - _self_

_target_: ltlearn.vision.INaturalist2018
name: inaturalist2018
root: ${data_dir}/inaturalist2018
lists: null # the folder of the official list files; by default the root

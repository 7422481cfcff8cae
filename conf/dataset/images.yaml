defaults:
  - /family@_global_: photos
  - _self_

_target_: ltlearn.vision.OwnImages
name: images
root: ??? # class folders, a CSV or list file, or Parquet
test_fraction: 0.2 # of each class, if the data has no split of its own
# Only for a CSV or Parquet file that leaves these open.
image_dir: null
path_column: null
label_column: null

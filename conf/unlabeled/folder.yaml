# Every image below a folder of yours.
defaults:
  - left_out
  - _self_

source: folder
root: ???

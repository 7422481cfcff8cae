# SVHN's 531,131 extra images.
defaults:
  - left_out
  - _self_

source: extra

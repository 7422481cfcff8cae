# For runs too short to fit images that have lost a quarter of their area.
defaults:
  - autoaugment
  - _self_

cutout: 8

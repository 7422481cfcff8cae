# @package _global_
# Random under-sampling to the size of the rarest class.
defaults:
  - override /learner: blend

method:
  _target_: ltlearn.tabular.methods.resampled
  sampler:
    _target_: imblearn.under_sampling.RandomUnderSampler

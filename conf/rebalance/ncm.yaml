# The nearest class mean (Kang et al. 2020).
_target_: ltlearn.vision.stages.rebalance.NearestMean

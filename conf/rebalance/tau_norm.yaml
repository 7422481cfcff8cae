# Each class's weights over their length to the power tau (Kang et al. 2020).
_target_: ltlearn.vision.stages.rebalance.TauNorm
tau: null # chosen on the validation split, or 1 without one

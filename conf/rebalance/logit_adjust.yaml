# Logits minus tau times the log of the class prior (Menon et al. 2021).
_target_: ltlearn.vision.stages.rebalance.LogitAdjust
tau: null # chosen on the validation split, or 1 without one

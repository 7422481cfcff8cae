_target_: ltlearn.vision.FTLModule
first_stage: 0.85
second_rate: 0.05
tail_size: null # the paper has 20
variance: 0.95
reconstruction_weight: 1.0
logit_penalty: 0.25

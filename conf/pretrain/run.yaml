# The backbone of a finished run, which may have had other classes.
_target_: ltlearn.vision.stages.pretrain.FromRun
root: ???
freeze: false # the backbone, in the main stage

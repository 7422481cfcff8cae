# Verma et al. draw a layer for each batch. On ResNet-32 theirs are [images,backbone.blocks.4,backbone.blocks.9].
_target_: ltlearn.vision.Mixup
alpha: 1.0
layers: [features]

# Any model of timm: model=timm model.name=convnext_tiny.fb_in22k
_target_: ltlearn.vision.TimmBackbone
name: ???
pretrained: true
image_size: null # the model's own
weights: null # a file to take the pretrained weights from, in place of the Hugging Face Hub
options: {} # for timm.create_model: +model.options.drop_path_rate=0.1

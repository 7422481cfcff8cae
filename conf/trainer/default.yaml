# Arguments of Lightning's Trainer. Add others with a plus: +trainer.benchmark=true.
accelerator: auto
devices: 1
precision: auto

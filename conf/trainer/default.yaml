# Arguments of Lightning's Trainer. Add others with a plus: +trainer.benchmark=true.
accelerator: auto
devices: 1 # on each node; recipe.batch_size is shared among all
num_nodes: 1
precision: auto
compile: false # ltlearn's own: torch.compile and a CUDA graph over the whole step

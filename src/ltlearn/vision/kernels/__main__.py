"""`python -m ltlearn.vision.kernels` compiles the kernels now, so that the first run does not have to."""

import torch

from ltlearn.vision import CifarResNet

if __name__ == "__main__":
    images = torch.randn(16, 3, 32, 32).contiguous(memory_format=torch.channels_last)
    for bf16 in (False, True):
        with torch.autocast("cpu", enabled=bf16):
            CifarResNet(depth=8)(images).sum().backward()

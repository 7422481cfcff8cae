"""The baseline: what the papers' training scripts amount to.

Per-image PIL transforms behind a DataLoader, float32, eager PyTorch. Only the split comes from ltlearn.
Prints the images per second of the steps after a warm-up, so start-up costs it nothing.
"""

import argparse
import random
import time

import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

WARMUP_STEPS = 5


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.padding = (outputs - inputs) // 2
        self.body = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, 2 if self.padding else 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )

    def forward(self, x):
        out = self.body(x)
        out += functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.padding, self.padding)) if self.padding else x
        return out.relu_()


def trunk():
    """ResNet-32 without its last block."""
    widths = [16] * 5 + [32] * 5 + [64] * 4
    stem = [nn.Conv2d(3, 16, 3, 1, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU(inplace=True)]
    return nn.Sequential(*stem, *map(Block, [16, *widths[:-1]], widths, strict=True))


def last_block():
    return nn.Sequential(Block(64, 64), nn.AdaptiveAvgPool2d(1), nn.Flatten())


class LdamDrw(nn.Module):
    def __init__(self, counts):
        super().__init__()
        self.features = nn.Sequential(trunk(), last_block())
        self.directions = nn.Parameter(torch.randn(len(counts), 64))
        self.register_buffer("margins", 0.5 * (counts.min() / counts) ** 0.25)
        self.register_buffer("weights", torch.ones(len(counts)))

    def forward(self, images, labels):
        cosines = functional.normalize(self.features(images)) @ functional.normalize(self.directions).T
        margins = functional.one_hot(labels, len(self.margins)) * self.margins
        return functional.cross_entropy(30 * (cosines - margins), labels, self.weights)


class Bbn(nn.Module):
    def __init__(self, counts):
        super().__init__()
        self.trunk, self.first, self.second = trunk(), last_block(), last_block()
        self.head = nn.Linear(128, len(counts))

    def forward(self, images, labels, rare_images, rare_labels, alpha=0.75):
        first, second = self.first(self.trunk(images)), self.second(self.trunk(rare_images))
        logits = self.head(2 * torch.cat([alpha * first, (1 - alpha) * second], dim=1))
        losses = functional.cross_entropy(logits, labels), functional.cross_entropy(logits, rare_labels)
        return alpha * losses[0] + (1 - alpha) * losses[1]


class Images(Dataset):
    def __init__(self, data, paired):
        self.pixels, self.labels = data.train_split
        self.paired = paired
        self.by_class = [(self.labels == label).nonzero()[0] for label in range(data.num_classes)]
        self.reversed_weights = [1 / count for count in data.class_counts]
        self.transform = transforms.Compose(
            [
                transforms.RandomCrop(32, padding=4),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize(data.mean, data.std),
            ]
        )

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        if not self.paired:
            return self.example(index)
        (members,) = random.choices(self.by_class, self.reversed_weights)
        return *self.example(index), *self.example(random.choice(members))

    def example(self, index):
        return self.transform(Image.fromarray(self.pixels[index])), self.labels[index]


def images_per_second(experiment, root, workers, steps, device):
    from ltlearn.vision import CIFAR100LT  # here, so that other baselines can take the layers without its start-up

    torch.backends.cudnn.benchmark = True
    data, paired = CIFAR100LT(root), experiment == "bbn"
    model = (Bbn if paired else LdamDrw)(torch.tensor(data.class_counts).float()).to(device)
    optimizer = torch.optim.SGD(model.parameters(), 0.02, 0.9, weight_decay=2e-4, nesterov=paired)
    loader = DataLoader(
        Images(data, paired), 128, shuffle=True, num_workers=workers, drop_last=True, pin_memory=device != "cpu"
    )
    finished_at = []
    for _, batch in zip(range(WARMUP_STEPS + steps), loader, strict=False):
        loss = model(*(part.to(device, non_blocking=True) for part in batch))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()
        finished_at.append(time.perf_counter())
    timed = finished_at[WARMUP_STEPS - 1 :]
    return (len(timed) - 1) * 128 * (1 + paired) / (timed[-1] - timed[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=["ldam_drw", "bbn"])
    parser.add_argument("--root")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--device", default="cpu")
    print(images_per_second(**vars(parser.parse_args())))

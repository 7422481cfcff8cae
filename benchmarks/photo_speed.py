"""Loading photos for training, and predicting, each beside the usual torchvision code in one run.

The JPEGs are made from CIFAR-100's test images, found below $LTLEARN_DATA. Each side is timed twice, in turn, and its
better figure counts; the plain side also gets the better of two and no workers.
"""

import argparse
import contextlib
import copy
import functools
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

import ltlearn
from ltlearn.runs.atomic import write_json
from ltlearn.runs.environment import describe_environment
from ltlearn.vision import CIFAR100LT, OwnImages, ResizedCrop
from ltlearn.vision.data.preprocessing import IMAGENET

PHOTO, WEB, TINY = (2048, 1536), (500, 375), (32, 32)
TO_INPUT = [transforms.ToTensor(), transforms.Normalize(IMAGENET.mean, IMAGENET.std)]


def write_photos(root, size, count, split="test"):
    """Enlarged images get noise at several scales, so that they take a quarter of a byte per pixel, as photos do."""
    random, detail = np.random.default_rng(0), 0
    for scale, strength in ((16, 10), (4, 10), (1, 4)) if size != TINY else ():
        noise = random.normal(size=(3, size[1] // scale, size[0] // scale)).astype("f4")
        detail = detail + strength * np.dstack([Image.fromarray(plane).resize(size) for plane in noise])
    scenes, labels = getattr(CIFAR100LT().source, split)
    wanted, detail = np.flatnonzero(labels < (100 if size == TINY else 10)), np.asarray(detail, np.int16)
    for number, row in enumerate(random.permutation(wanted)[: count + 1]):
        (folder := Path(root, "train" if number else "test", str(labels[row]))).mkdir(parents=True, exist_ok=True)
        pixels = (np.asarray(Image.fromarray(scenes[row]).resize(size)) + detail).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.jpg", quality=90)
    return Path(root, "train")


def compare(job, count, ours, plain):
    def speed(function, *arguments):
        started = time.perf_counter()
        function(*arguments)
        return count / (time.perf_counter() - started)

    ours_best, plain_best = np.max([(speed(ours), speed(plain, workers)) for workers in (0, os.cpu_count())], 0)
    row = {"job": job, "images": count, "images_per_second": round(ours_best), "plain": round(plain_best)}
    print(row := row | {"ratio": round(float(ours_best / plain_best), 2)}, flush=True)
    return row


def loading(root, size, count):
    folder = write_photos(root, size, count)
    loader = OwnImages(root, augment=ResizedCrop(), batch_size=32, cache_dir=root).train_dataloader()
    usual = transforms.Compose([transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip(), *TO_INPUT])

    def plain(workers):
        return [len(labels) for _, labels in DataLoader(ImageFolder(folder, usual), 32, True, num_workers=workers)]

    return compare(f"load {size[0]}x{size[1]}", count, lambda: [len(batch.labels) for batch in loader], plain)


@functools.cache
def trained(model):
    """A real model, since its share of close calls decides how many images are redone in float32."""
    with tempfile.TemporaryDirectory() as root:
        write_photos(f"{root}/photos", WEB, 200, "train")
        words = ("dataset=images", f"dataset.root={root}/photos", f"dataset.cache_dir={root}", f"output_dir={root}/run")
        with contextlib.redirect_stdout(None):
            return ltlearn.load(ltlearn.run(f"model={model}", "model.pretrained=true", *words).path)


def predicting(root, size, count, name, run=None):
    model = ltlearn.load(run) if run else trained(name)
    folder, wanted = write_photos(root, size, count), model.preprocessing
    network = copy.deepcopy(model.network).to(memory_format=torch.contiguous_format)
    usual = transforms.Compose(
        [transforms.Resize(wanted.scaled_size[0]), transforms.CenterCrop(wanted.size), *TO_INPUT]
    )

    def plain(workers):
        with torch.no_grad():
            loader = DataLoader(ImageFolder(folder, usual), 64, num_workers=workers)
            return torch.cat([network(images).softmax(1) for images, _ in loader])

    return compare(f"predict {size[0]}x{size[1]} with {name}", count, lambda: model.predict_proba(folder), plain)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", required=True, help="a finished run on cifar100_lt")
    parser.add_argument("--only", type=int, nargs="+", help="which jobs, counted from 0")
    parser.add_argument("--output", type=Path, help="a JSON file for the results")
    options, rows = parser.parse_args(), []
    jobs = [
        (loading, PHOTO, 128),
        (loading, WEB, 512),
        (predicting, TINY, 4096, "resnet32", options.run),
        (predicting, PHOTO, 256, "resnet18"),
        (predicting, WEB, 512, "resnet18"),
        (predicting, WEB, 256, "resnet50"),
        (predicting, WEB, 256, "dinov2_small"),
    ]
    for job, *arguments in (jobs[position] for position in options.only or range(len(jobs))):
        with tempfile.TemporaryDirectory() as root:
            rows.append(job(root, *arguments))
    if options.output:
        write_json(options.output, {**describe_environment(), "rows": rows})


if __name__ == "__main__":
    main()

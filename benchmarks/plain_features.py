"""The short script that a user would write in place of each feature. Prints its seconds without the imports.

Each function imports what it needs and returns the work. None calibrates, resumes, or reports as a run does.
"""

import pickle
import sys
import time
from pathlib import Path


def start_up():
    import hydra

    def work():
        with hydra.initialize(version_base="1.3"):
            hydra.compose()

    return work


def resnet8():
    from plain_loop import Block
    from torch import nn

    stem = (nn.Conv2d(3, 16, 3, 1, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU())
    blocks = map(Block, (16, 16, 32), (16, 32, 64), strict=True)
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10))


def batches(folder, augment=False):
    from torch.utils.data import DataLoader
    from torchvision import datasets, transforms

    steps = [transforms.RandomResizedCrop(32), transforms.RandomHorizontalFlip()] if augment else []
    return DataLoader(datasets.ImageFolder(folder, transforms.Compose([*steps, transforms.ToTensor()])), 32, augment)


def score_images(folder, network=None):
    import torch

    network, loader = network or resnet8(), batches(folder)

    @torch.no_grad()
    def work():
        return sum(int((network.eval()(images).argmax(1) == labels).sum()) for images, labels in loader)

    return work


def train_images(root, epochs):
    import torch

    network, loader = resnet8(), batches(f"{root}/train", augment=True)
    optimizer, test = torch.optim.SGD(network.parameters(), 0.01, 0.9), score_images(f"{root}/test", network)

    def work():
        for _ in range(int(epochs)):
            for images, labels in loader:
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(network(images), labels).backward()
                optimizer.step()
        test()

    return work


def export(file):
    import onnxruntime
    import torch

    network, images = resnet8().eval(), torch.zeros(2, 3, 32, 32)

    def work():
        torch.onnx.export(network, (images,), file, input_names=["x"], dynamic_shapes=[{0: "batch"}], verbose=False)
        onnxruntime.InferenceSession(file).run(None, {"x": images.numpy()})

    return work


def report(run):
    import matplotlib.pyplot as plt
    import pandas as pd

    def work():
        for file in Path(run).glob("*.csv"):
            pd.read_csv(file).select_dtypes("number").head(1000).plot().figure.savefig(Path(run).with_suffix(".svg"))
            plt.close()

    return work


def train_table(file, method):
    import pandas as pd
    from imblearn import ensemble, over_sampling, pipeline, under_sampling
    from sklearn.metrics import average_precision_score
    from sklearn.model_selection import train_test_split
    from sklearn.tree import DecisionTreeClassifier

    def work():
        rows, model = pd.read_csv(file), DecisionTreeClassifier(max_depth=10)
        if hasattr(ensemble, method):
            model = getattr(ensemble, method)(estimator=model, n_estimators=10)
        elif method != "none":
            model = pipeline.make_pipeline((vars(over_sampling) | vars(under_sampling))[method](), model)
        labels = rows.pop("target")
        train, test, train_labels, test_labels = train_test_split(rows, labels, test_size=0.4, stratify=labels)
        average_precision_score(test_labels, model.fit(train, train_labels).predict_proba(test)[:, 1])
        Path(file).with_suffix(".pickle").write_bytes(pickle.dumps(model))

    return work


def score_table(name):
    import pandas as pd

    file = Path(name)
    read = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".xlsx": pd.read_excel}[file.suffix]
    model = pickle.loads(file.with_suffix(".pickle").read_bytes())  # of the last method that was trained

    def work():
        pd.DataFrame(model.predict_proba(read(file).drop(columns="target"))).to_csv(file.with_suffix(".scores"))

    return work


if __name__ == "__main__":
    job = globals()[sys.argv[1]](*sys.argv[2:])
    started = time.perf_counter()
    job()
    print(time.perf_counter() - started)

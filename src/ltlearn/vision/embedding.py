"""A finished run's features in two dimensions, by t-SNE (van der Maaten and Hinton 2008)."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ltlearn.errors import check_integer
from ltlearn.evaluation.embedding import Embedding
from ltlearn.runs import Run, RunFolder
from ltlearn.vision.model import ImageModel
from ltlearn.vision.rebalancing import features_of
from ltlearn.vision.retesting import data_of

_PERPLEXITY, _MAX_DIMENSIONS = 30, 50


def embed(
    run: Run | str | Path, max_images: int = 2000, moved: Mapping[str, Any] | None = None, trust: Collection[str] = ()
) -> Embedding:
    """Training and test images in one map, up to half of `max_images` each."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    half = check_integer("max_images", max_images, 10) // 2
    run = run if isinstance(run, Run) else Run.open(run)
    model = ImageModel.load(RunFolder(run.path).model, trust)
    data, network = data_of(run, model, moved or {}, trust), model.network
    train, test = (split.take(_sample(split.labels, half)) for split in (data.train_split, data.source.test))
    both = train.join(test)
    features = features_of(network, data.in_order(both))[0].numpy()
    if min(features.shape) > _MAX_DIMENSIONS:
        features = PCA(_MAX_DIMENSIONS, random_state=0).fit_transform(features)
    points = TSNE(perplexity=min(_PERPLEXITY, (len(features) - 1) / 3), random_state=0).fit_transform(features)
    return Embedding(points, both.labels, np.repeat(["train", "test"], [len(train.labels), len(test.labels)]))


def _sample(labels: np.ndarray, count: int) -> np.ndarray:
    """In proportion, so that the imbalance shows; but each class's first image comes before any second."""
    order = np.random.RandomState(0).permutation(len(labels))
    is_later = ~np.isin(np.arange(len(labels)), np.unique(labels[order], return_index=True)[1])
    return np.sort(order[np.argsort(is_later, kind="stable")[:count]])

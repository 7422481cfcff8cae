import numpy as np
import pytest
from helpers import png, write

from ltlearn.vision import DigitsLT
from ltlearn.vision.pseudo_labels import pool_counts
from ltlearn.vision.stages.pool import IRRELEVANT, Pool


def fingerprints(pixels):
    return {image.tobytes() for image in pixels}


def test_the_published_counts():
    counts = pool_counts(10, 5 * 12_406, 100)
    assert (sum(counts), counts[0], counts[-1]) == (62_025, 24_999, 249)


def test_the_pool_shares_no_image_with_another_split():
    data = DigitsLT(val_per_class=15)
    pool = Pool("left_out").images(data).pixels
    validation = data.source.train.take(data.indices["val"]).pixels
    assert len(pool) == 1200 - 150 - sum(data.class_counts)
    for other in (data.train_split.pixels, validation, data.source.test.pixels):
        assert not fingerprints(pool) & fingerprints(other)


@pytest.mark.parametrize("ratio", [1, 4])
def test_size_imbalance_and_relevance(ratio, tmp_path):
    for index, image in enumerate(np.random.default_rng(0).integers(256, size=(200, 8, 8), dtype=np.uint8)):
        write(tmp_path / f"noise/{index}.png", png(image))
    data = DigitsLT(max_per_class=20)
    choice = Pool("left_out", imbalance_ratio=ratio, relevance=0.6, irrelevant="folder", irrelevant_root="noise")
    pool, total = choice.images(data), 5 * sum(data.class_counts)
    counts = np.bincount(pool.labels[pool.labels >= 0])
    assert (pool.labels == IRRELEVANT).sum() == 0.4 * total and 0 <= 0.6 * total - counts.sum() < 10
    assert counts[0] / ratio == pytest.approx(counts[9], abs=2) and len(fingerprints(pool.pixels)) == len(pool.labels)
    assert np.array_equal(choice.images(data).pixels, pool.pixels)

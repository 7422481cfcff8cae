"""Feature transfer against scikit-learn's PCA, and what each kind of epoch trains."""

import numpy as np
import pytest
import torch
from fitting import Snapshots, backbone, fit
from sklearn.decomposition import PCA
from torch.nn import functional

from ltlearn import UserError, vision
from ltlearn.vision.methods.ftl import Variation

COUNTS = [60, 40, 3]
LABELS = torch.arange(3).repeat_interleave(torch.tensor(COUNTS))


def features():
    torch.manual_seed(0)
    return (torch.randn(len(LABELS), 16) * 0.7 ** torch.arange(16) + 3 * torch.randn(3, 16)[LABELS]).double()


def measure(rich, variance=0.9):
    batches = zip(rich.split(16), LABELS.split(16), strict=True)
    return Variation.measure(batches, torch.tensor([False, False, True]), 16, variance)


def module(counts=COUNTS, **options):
    return vision.FTLModule(vision.FilteredClassifier(backbone(), len(counts)), counts, 1, **options)


@pytest.mark.parametrize("variance", [0.6, 0.95])
def test_tail_classes_borrow_the_principal_variation_of_the_regular_ones(variance):
    rich = features()
    centres = torch.stack([rich[label == LABELS].mean(0) for label in range(3)])
    residuals = (rich - centres[LABELS])[:100].numpy()
    pca, variation = PCA(variance).fit(residuals), measure(rich, variance)
    transferred = variation.transfer(rich[:100], LABELS[:100], torch.full((100,), 2))
    assert 1 < pca.n_components_ < 16
    assert np.allclose(transferred, centres[2].numpy() + pca.inverse_transform(pca.transform(residuals)))
    lengths = (residuals[:60] ** 2).sum(1)
    assert variation.is_hard(rich[:60], LABELS[:60]).tolist() == list(lengths > lengths.mean())


def test_the_transfer_loss():
    ftl, rich = module().double(), features()
    torch.nn.init.normal_(ftl.network.correction[2].weight)
    ftl.variation = variation = measure(rich)

    def loss(rows, labels):
        logits = ftl.network.head(rows + ftl.network.correction(rows))
        return functional.cross_entropy(logits, labels) + 0.25 * logits.square().mean()

    hard = variation.is_hard(rich, LABELS) & (LABELS < 2)
    targets = torch.full_like(LABELS[hard], 2)
    transferred = loss(variation.transfer(rich[hard], LABELS[hard], targets), targets)
    expected = 2 / 3 * loss(rich[hard], LABELS[hard]) + (loss(rich[100:], LABELS[100:]) + transferred) / 6
    torch.testing.assert_close(ftl.transfer_loss(rich, LABELS), expected)


def test_the_epochs_alternate():
    data, snapshots = vision.DigitsLT(batch_size=250), Snapshots()
    ftl = module(data.class_counts, first_stage=0.4, recipe=vision.Recipe(lr=0.02, warmup=0, milestones=[0.5]))
    _, steps = fit(ftl, 5, data, callbacks=[snapshots])
    assert [epoch for epoch, batch in steps[::2] if (batch.labels == 9).sum() > 14] == [2, 4]
    assert [rates[""] for rates in snapshots.rates] == pytest.approx([0.02, 0.0002, 0.001, 0.001, 0.001])
    assert snapshots.changed(1) == {"backbone", "correction", "head"}
    assert snapshots.changed(2) == snapshots.changed(4) == {"correction", "head"}
    assert snapshots.changed(3) == {"backbone", "correction"}


def test_which_classes_are_the_tail():
    counts = [500, 51, 50, 20, 5]
    assert module(counts).is_tail.tolist() == [False, False, True, True, True]
    assert module(counts, tail_size=20).is_tail.tolist() == [False, False, False, True, True]
    with pytest.raises(UserError, match="from 5 to 499"):
        module(counts, tail_size=4)
    with pytest.raises(UserError, match="all have 7 images"):
        module([7, 7])

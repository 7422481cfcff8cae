"""The modules in a user's own Lightning code, against the algorithms written out plainly."""

import copy
import math

import pytest
import pytorch_lightning as pl
import torch
from fitting import backbone, descend, fit
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from ltlearn import UserError, vision
from ltlearn.vision.methods.bbn import ADAPTORS


def test_bbn_is_the_published_algorithm():
    network = vision.BilateralClassifier(backbone(), 10)
    plain = copy.deepcopy(network).double()
    _, steps = fit(vision.BBNModule(network), 5, vision.DigitsLT(drop_last=True), precision="64-true")

    optimizer = torch.optim.SGD(plain.parameters(), momentum=0.9, nesterov=True, weight_decay=2e-4)
    rates = [0.1 / 3] + [0.1] * 8 + [1e-3] * 3 + [1e-5] * 3
    for rate, (epoch, ((x_c, y_c), (x_r, y_r))) in zip(rates, steps, strict=True):
        alpha = 1 - (epoch / 5) ** 2
        f_c, f_r = plain.conventional(plain.trunk(x_c.double())), plain.rebalancing(plain.trunk(x_r.double()))
        w_c, w_r = plain.head.weight.chunk(2, dim=1)
        z = 2 * (alpha * f_c @ w_c.T + (1 - alpha) * f_r @ w_r.T) + plain.head.bias
        descend(
            optimizer, rate, alpha * functional.cross_entropy(z, y_c) + (1 - alpha) * functional.cross_entropy(z, y_r)
        )
    torch.testing.assert_close(network.state_dict(), plain.state_dict())

    uniform, reverse = (torch.cat([batch[stream].labels for _, batch in steps]).bincount() for stream in (0, 1))
    assert uniform[0] > 5 * uniform[9] and reverse[9] > 5 * reverse[0]


def test_ldam_drw_is_the_published_algorithm():
    data, network = vision.DigitsLT(batch_size=256), vision.Classifier(backbone(), 10, vision.CosineHead)
    plain, counts = copy.deepcopy(network).double(), torch.tensor(data.class_counts).double()
    weights = vision.effective_number_weights(data.class_counts)
    module = vision.LossReweightModule(network, vision.LDAMLoss(data.class_counts), class_weights=weights, defer=0.8)
    _, steps = fit(module, 10, data, precision="64-true")

    optimizer = torch.optim.SGD(plain.parameters(), momentum=0.9, weight_decay=2e-4)
    margins = 0.5 * counts**-0.25 / (counts**-0.25).max()
    for rate, (epoch, (x, y)) in zip([0.02] + [0.1] * 15 + [1e-3] * 2 + [1e-5] * 2, steps, strict=True):
        cosines = functional.cosine_similarity(plain.backbone(x.double())[:, None], plain.head.weight[None], dim=2)
        drw = 1 / (1 - 0.9999**counts) if epoch >= 8 else None
        descend(optimizer, rate, functional.cross_entropy(30 * (cosines - functional.one_hot(y, 10) * margins), y, drw))
    torch.testing.assert_close(network.state_dict(), plain.state_dict(), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize(("reduction", "divisor"), [("weighted_mean", 1 + 3 + 3), ("batch_mean", 3)])
@pytest.mark.parametrize("loss", [vision.CrossEntropyLoss(), torch.nn.CrossEntropyLoss(reduction="none")])
def test_reductions(reduction, divisor, loss):
    module = vision.LossReweightModule(torch.nn.Identity(), loss, class_weights=[1, 3], reduction=reduction)
    module.trainer = pl.Trainer(max_epochs=1, logger=False)
    value = module.training_step((torch.tensor([[1, 1], [1, 3], [1, 1]]).log(), torch.tensor([0, 1, 1])), 0)
    assert value.item() == pytest.approx(-(math.log(0.5) + 3 * math.log(0.75) + 3 * math.log(0.5)) / divisor)


@pytest.mark.parametrize(("epochs", "balanced"), [(5, [4]), (2, [1])])
def test_deferred_sampling_reaches_the_batches(epochs, balanced):
    network = vision.Classifier(backbone(), 10)
    module = vision.LossReweightModule(network, sampler=vision.ClassBalancedSampler, defer=0.8)
    _, steps = fit(module, epochs, vision.DigitsLT(batch_size=1000))
    assert [epoch for epoch, batch in steps if (batch.labels == 9).sum() > 30] == balanced


def test_adaptors():
    at_a_third = {name: adaptor(1 / 3) for name, adaptor in ADAPTORS.items() if name != "beta"}
    assert at_a_third == pytest.approx(
        {
            "parabolic_decay": 8 / 9,
            "cosine_decay": 3**0.5 / 2,
            "linear_decay": 2 / 3,
            "equal": 0.5,
            "parabolic_increment": 1 / 9,
            "separated": 1,
        }
    )
    torch.manual_seed(0)
    assert torch.tensor([ADAPTORS["beta"](0) for _ in range(2000)]).var().item() == pytest.approx(1 / 5.6, rel=0.05)


def test_validate_and_test_in_a_users_trainer():
    data, module = vision.DigitsLT(val_per_class=10), vision.LossReweightModule(vision.Classifier(backbone(), 10))
    trainer, _ = fit(module, 1, data)
    assert trainer.callback_metrics["val/size"] == 100
    (result,) = trainer.test(module, data, verbose=False)
    hits = sum((module.eval()(images).argmax(1) == labels).sum() for images, labels in data.test_dataloader())
    assert result["test/accuracy"] == pytest.approx(hits / 500)


def test_a_users_own_loaders():
    dataset = TensorDataset(torch.randn(20, 1, 8, 8), torch.arange(20) % 3)
    plain, reverse = (
        DataLoader(dataset, 10),
        DataLoader(dataset, 10, sampler=vision.ReversedSampler(dataset.tensors[1])),
    )
    assert len(fit(vision.BBNModule(vision.BilateralClassifier(backbone(), 3)), 1, [plain, reverse])[1]) == 2
    with pytest.raises(UserError, match="2 batches"):
        fit(vision.BBNModule(vision.BilateralClassifier(backbone(), 3)), 1, plain)
    with pytest.raises(UserError, match="Give it to your DataLoader"):
        fit(vision.LossReweightModule(vision.Classifier(backbone(), 3), sampler=vision.ReversedSampler), 1, plain)

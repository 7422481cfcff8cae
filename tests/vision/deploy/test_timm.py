import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from photos import train, write_photos

import ltlearn
from ltlearn import UserError
from ltlearn.config import compose
from ltlearn.vision import BilateralClassifier, CosineHead, TimmBackbone
from ltlearn.vision.model import NETWORK_PARTS, build_network

BRIEF = ("model.image_size=32", "trainer.max_epochs=1", "recipe.batch_size=16", "trainer.precision=32-true")


def timm_model(name):
    return ("model=timm", f"model.name={name}", "model.pretrained=false", *BRIEF)


@pytest.mark.parametrize(
    ("name", "experiment"),
    [
        ("test_resnet", "bbn"),
        ("test_resnet", "oltr"),
        ("test_vit", "ldam_drw"),
        ("test_vit", "meta_weight_net"),
        ("test_convnext", "bcl"),
        ("test_efficientnet", "manifold_mixup"),
        ("test_efficientnet", "ftl"),
    ],
)
def test_methods_take_any_backbone(name, experiment):
    files = list(write_photos())
    run = train(*timm_model(name), experiment=experiment)
    model, published = ltlearn.load(run.path), timm.get_pretrained_cfg(name)
    assert (tuple(model.preprocessing.mean), tuple(model.preprocessing.size)) == (published.mean, (32, 32))
    assert isinstance(model.network.head, CosineHead) == (experiment in ("ldam_drw", "bcl", "oltr"))
    assert np.allclose(model.predict_proba(files[:3]).sum(1), 1)


def test_the_default_for_own_images_trains_only_a_head_and_loads_without_its_source(tmp_path):
    files = write_photos()
    torch.manual_seed(0)
    source = timm.create_model("test_vit").state_dict()
    safetensors.torch.save_file(source, "weights.safetensors")
    words = ("model.name=test_vit", "model.image_size=null", "model.weights=weights.safetensors")
    run = ltlearn.run("dataset=images", "dataset.root=photos", *words)
    (tmp_path / "weights.safetensors").unlink()
    model = ltlearn.load(run.path)
    assert run.config["experiment"] == "pretrained" and tuple(model.preprocessing.size) == (160, 160)
    assert all(value.equal(source[name]) for name, value in model.network.backbone.model.state_dict().items())
    assert model.predict(list(files)).tolist() == list(files.values())


def test_bbn_starts_both_branches_from_pretrained_weights():
    backbone, images = TimmBackbone("test_resnet", False, 32).eval(), torch.randn(2, 3, 32, 32)
    backbone.pretrained = True
    assert torch.allclose(BilateralClassifier(backbone, 3).eval().features(images), backbone(images).repeat(1, 2))


@pytest.mark.parametrize(
    ("overrides", "experiment", "message"),
    [
        (timm_model("test_vit"), "bbn", "BBN needs a ResNet"),
        (timm_model("resnet18x"), "ce", "Did you mean resnet18"),
        (("model=resnet18", "model.weights=gone.safetensors"), "ce", "Cannot load the pretrained weights"),
    ],
)
def test_a_mistake_is_named(overrides, experiment, message):
    write_photos()
    with pytest.raises(UserError, match=message):
        train(*overrides, experiment=experiment)


@pytest.mark.parametrize(
    ("overrides", "epochs", "millions"),
    [
        (["dataset=imagenet_lt"], 90, 23.5),
        (["dataset=imagenet_lt", "model=resnet10"], 90, 4.9),
        (["dataset=inaturalist2018"], 90, 23.5),
        (["dataset=places_lt", "model.pretrained=false"], 30, 58.1),
    ],
)
def test_a_large_benchmark_picks_its_published_network_and_length(overrides, epochs, millions):
    config = compose(["experiment=ce", *overrides]).config
    with torch.device("meta"):
        backbone = build_network({name: config[name] for name in NETWORK_PARTS}, 10, 3).backbone
    assert round(sum(each.numel() for each in backbone.parameters()) / 1e6, 1) == millions
    assert config["trainer"]["max_epochs"] == epochs

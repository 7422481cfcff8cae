"""A run on a user's folder: predicting, evaluating and exporting."""

import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import QUICK, write
from photos import COUNTS, SMALL, picture, train, write_photos
from PIL import Image
from torch import nn

import ltlearn
from ltlearn import UserError
from ltlearn.vision import CifarResNet, Classifier, DigitsLT, TimmBackbone
from ltlearn.vision.hardware import fastest_precision
from ltlearn.vision.networks.folding import folded
from ltlearn.vision.networks.prepared import for_bf16, for_float32, has_quick_float32


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    write_photos(folder / "photos")
    return train(f"output_dir={folder}/run", f"dataset.cache_dir={folder}/cache", root=folder / "photos")


@pytest.fixture
def run(trained):
    """Moved away from where it was trained."""
    return shutil.copytree(trained.path, Path("my run"))


def predict(*overrides):
    output = ltlearn.run("task=predict", "run=my run", *overrides)
    return list(csv.DictReader(output.read_text("utf-8").splitlines()))


def test_a_moved_run_predicts_files_folders_and_patterns(run):
    files = write_photos("new (1)", dict.fromkeys(COUNTS, 3), start=100)
    write(Path("new (1)/notes.txt"), b"no image")
    rows = predict("input=new (1)")
    assert list(rows[0]) == ["input", "prediction", "probability"]
    assert {row["input"]: row["prediction"] for row in rows} == {
        file: name.replace("=", "'=") for file, name in files.items()
    }
    assert len(predict("input=new (1)/red/*.png")) == 3

    (row,) = predict("input=new (1)/red/100.png", "top_k=5")
    probabilities = [float(row[f"probability{rank}"]) for rank in ("", "_2", "_3")]
    assert probabilities == sorted(probabilities, reverse=True) and sum(probabilities) == pytest.approx(1, abs=1e-5)


def test_python_takes_paths_pictures_and_arrays(run):
    model, image = ltlearn.load(run), picture("grün", 100)
    image.save("a.png")
    found = model.predict_proba(["a.png", Path("a.png"), image, np.asarray(image)])
    assert np.allclose(found, model.predict_proba("a.png"), atol=1e-6) and model.predict(image).tolist() == ["grün"]
    with pytest.raises(UserError, match="uint8"):
        model.predict([np.zeros((3, 8, 8))])


def test_an_unreadable_input_is_named_and_earlier_predictions_stay(run):
    write_photos("new", {"red": 2})
    before = predict("input=new")
    write(Path("new/red/cut.jpg"), b"\xff\xd8")
    with pytest.raises(UserError, match=r"cut\.jpg"):
        predict("input=new")
    assert len(Path("predictions.csv").read_text().splitlines()) == 3
    empty = {"input": "new/red/cut.jpg", "prediction": "", "probability": ""}
    assert predict("input=new", "skip_unreadable=true") == [*before, empty]


def test_another_prior_follows_bayes_rule(run):
    model, images = ltlearn.load(run), [picture(name, 100) for name in COUNTS]
    shares = {"red": 1, "grün": 9, "=blue <b>": 90}
    expected = model.predict_proba(images) * [shares[name] for name in model.class_names]  # Balanced Softmax: uniform
    expected /= expected.sum(1, keepdims=True)
    Path("prior.csv").write_text(
        "Shares\nn;class\n" + "\n".join(f"{n},0;{name}" for name, n in shares.items()), "cp1252"
    )
    for prior in (shares, "prior.csv"):
        assert np.allclose(model.predict_proba(images, prior=prior), expected, atol=1e-5)
    with pytest.raises(UserError, match="no share for"):
        model.predict(images, prior={"red": 1})


@pytest.mark.parametrize(
    ("overrides", "is_balanced"),
    [(["experiment=ce"], False), (["experiment=resample"], True), (["experiment=ce", "rebalance=ncm"], True)],
)
def test_a_model_knows_the_prior_that_it_was_trained_for(overrides, is_balanced):
    model = ltlearn.load(ltlearn.run(*overrides, *QUICK[:2], "trainer.max_epochs=1").path)
    assert model.prior_shift("uniform" if is_balanced else "train").abs().max() < 1e-5
    assert model.prior_shift("train" if is_balanced else "uniform").abs().max() > 0.5


def test_evaluating_repeats_the_test_and_never_scores_training_images(trained, run):
    again = ltlearn.run("task=evaluate", f"run={run}")
    assert again.metrics == {key: value for key, value in trained.metrics.items() if key.startswith("test/")}
    write_photos("all")
    write_photos("all", {"red": 4}, start=100)
    assert ltlearn.run("task=evaluate", f"run={run}", "input=all").metrics["test/size"] == 9 + 4


@pytest.mark.parametrize("width", [6, 16])  # the narrow network uses bf16, where there is any
def test_many_images_get_the_classes_of_float32(width):
    model = ltlearn.load(ltlearn.run("experiment=ce", *QUICK, f"model.width={width}").path)
    images = np.tile(DigitsLT().source.test.pixels, (70, 1, 1, 1))
    threads = torch.get_num_threads()
    fast, exact = (model.predict_proba(images, precision=each) for each in ("auto", "32-true"))
    assert (
        np.allclose(exact[-500:], model.predict_proba(images[:500]), atol=1e-5) and torch.get_num_threads() == threads
    )
    assert np.array_equal(fast.argmax(1), exact.argmax(1)) and np.abs(fast - exact).max() < 0.05


@pytest.mark.parametrize("backbone", [CifarResNet, lambda: TimmBackbone("test_efficientnet", False, 32)])
def test_folding_removes_batch_norm_and_changes_nothing(backbone):
    torch.manual_seed(0)
    network, images = Classifier(backbone(), 5), torch.randn(8, 3, 32, 32)
    network(2 * images + 1)
    quick = folded(network, images[:1])
    assert not any(isinstance(module, nn.BatchNorm2d) for module in quick.modules())
    assert torch.allclose(quick(images), network.eval()(images), atol=1e-3)


@pytest.mark.skipif(fastest_precision(torch.device("cpu")) == "32-true", reason="this CPU has no bf16")
@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "test_convnext", "test_vit", "test_mambaout"])
def test_packed_weights_compute_the_same_in_batches_of_any_size(name):
    torch.manual_seed(0)
    images = torch.randn(5, 3, 64, 64)
    exact = folded(Classifier(TimmBackbone(name, False, 64), 5), images[:1])
    rounded, expected = for_bf16(exact), exact(images)
    with torch.autocast("cpu"):
        found = torch.cat([rounded(images[:4]), rounded(images[4:])])
    assert 0 < (found - expected).norm() < 0.03 * expected.norm()


@pytest.mark.parametrize("name", ["cifar", "resnet18", "test_resnet", "test_efficientnet", "test_convnext", "test_vit"])
def test_the_prepared_float32_network_computes_the_same_in_batches_of_any_size(name):
    torch.manual_seed(0)
    network = Classifier(CifarResNet(8) if name == "cifar" else TimmBackbone(name, False, 64), 5)
    for norm in (layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)):
        nn.init.uniform_(norm.weight, 0.5, 1)  # timm starts each block's last at zero
    images = torch.randn(5, 3, 64, 64)
    exact = folded(network, images[:1])
    quick, expected = for_float32(exact), network.double().eval()(images.double())
    assert (torch.cat([quick(images[:4]), quick(images[4:])]) - expected).norm() < 1e-5 * expected.norm()


@pytest.mark.skipif(sys.platform != "linux" or torch.cpu.get_capabilities().get("amx_bf16"), reason="bf16 is quicker")
def test_only_networks_of_mostly_3x3_convolutions_stay_in_float32():
    assert has_quick_float32(CifarResNet()) and has_quick_float32(TimmBackbone("resnet18", False))
    assert not has_quick_float32(TimmBackbone("resnet50", False)) and not has_quick_float32(CifarResNet(width=6))


def prepared(file, settings):
    """As the description beside the ONNX file says, with Pillow alone."""
    image, (side, _), (crop, _) = Image.open(file).convert(settings["mode"]), settings["resize"], settings["crop"]
    width, height = (side * each // min(image.size) for each in image.size)
    left, top = round((width - crop) / 2), round((height - crop) / 2)
    image = image.resize((width, height), Image.Resampling[settings["interpolation"].upper()])
    pixels = np.asarray(image.crop((left, top, left + crop, top + crop))) / 255
    return ((pixels - settings["mean"]) / settings["std"]).transpose(2, 0, 1).astype("f4")


@pytest.mark.parametrize("experiment", ["bbn", "ldam_drw", "fast", "best"])
def test_the_onnx_file_predicts_the_same(experiment):
    files = list(write_photos())
    run = train(*(["model=experts", *SMALL[1:]] if experiment == "best" else []), experiment=experiment)
    ltlearn.run("task=export", f"run={run.path}", "output=model.onnx")
    description, model = json.loads(Path("model.onnx.json").read_bytes()), ltlearn.load(run.path)
    images = np.stack([prepared(file, description["preprocessing"]) for file in files])
    (found,) = onnxruntime.InferenceSession("model.onnx").run(["probabilities"], {"images": images})
    assert np.abs(found - model.predict_proba(files)).max() < 0.01
    assert np.array(description["labels"])[found.argmax(1)].tolist() == model.predict(files).tolist()


def test_no_task_overwrites_a_users_file(run):
    picture("red", 0).save("a.png")
    for task, name, *more in (("export", "mine.onnx"), ("predict", "mine.csv", "input=a.png"), ("report", "mine.html")):
        Path(name).write_text("theirs")
        with pytest.raises(UserError, match="would be lost"):
            ltlearn.run(f"task={task}", f"run={run}", f"output={name}", *more)
        assert Path(name).read_text() == "theirs"

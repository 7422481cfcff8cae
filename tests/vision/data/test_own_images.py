import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from helpers import write
from hypothesis import given
from hypothesis import strategies as st
from photos import COUNTS, picture, write_photos
from PIL import Image

from ltlearn import UserError
from ltlearn.vision import ImageNetLT, INaturalist2018, OwnImages, View
from ltlearn.vision.data.holdout import hold_out
from ltlearn.vision.data.preprocessing import Preprocessing
from ltlearn.vision.data.samplers import ShuffleSampler
from ltlearn.vision.data.workers import ordered_map

TINY = Preprocessing((16, 16), (0.5,) * 3, (0.25,) * 3)


def own(root="photos", **options):
    return OwnImages(root, model_input=TINY, **options)


def sizes(data, split):
    return dict(zip(data.class_names, np.bincount(split.labels, minlength=data.num_classes).tolist(), strict=True))


def listing(files, line, header="", encoding="utf-8", name="labels.csv"):
    lines = [line.format(path=path, label=label, windows=path.replace("/", "\\")) for path, label in files.items()]
    Path(name).write_text(header + "\n".join(lines[::-1]), encoding, newline="")
    return name


def parquet(files):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": {"names": list(COUNTS)}}}})}
    images = [{"bytes": Path(file).read_bytes(), "path": None} for file in files]
    labels = [list(COUNTS).index(name) for name in files.values()]
    Path("hub/data").mkdir(parents=True)
    pq.write_table(pa.table({"image": images, "label": labels}, metadata=metadata), "hub/data/train-0-of-1.parquet")
    return "hub"


def messy(files):
    shutil.copytree("photos", "unpacked/photos")
    for stray in (".DS_Store", "red/Thumbs.db", "red/._3.png", "red/notes.txt", "__MACOSX/red/1.png", "README.md"):
        write(Path("unpacked/photos", stray), b"stray")
    Path("unpacked/photos/red/1.png").rename("unpacked/photos/red/été 1.PNG")
    Path("unpacked/photos/red/2.png").rename("unpacked/photos/red/no_extension")
    Path("unpacked/photos/grün").rename("unpacked/photos/gru\u0308n")
    return "unpacked"


LAYOUTS = {
    "csv": lambda files: listing(files, "{path},{label}", "path,label\n"),
    "no header": lambda files: listing(files, "{path},{label}"),
    "list": lambda files: listing(files, "{path} {label}", name="labels.txt"),
    "spreadsheet": lambda files: listing(files, "{label};x;{windows};\r", "Photos\r\n\r\nClass;By;File\r\n", "cp1252"),
    "utf-16": lambda files: listing(files, "{path}\t{label}", "image\tspecies\n", "utf-16"),
    "parquet": parquet,
    "messy folders": messy,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_split(layout):
    files = write_photos()
    data = own(LAYOUTS[layout](files))
    assert data.digest() == own().digest()
    assert sizes(data, data.source.test) == {"red": 6, "grün": 2, "=blue <b>": 1}
    assert sizes(data, data.train_split) == {"red": 24, "grün": 10, "=blue <b>": 4}


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=40), st.integers(1, 9))
def test_holding_out_spares_a_classes_last_image_and_keeps_copies_together(images, wanted):
    labels, prints = np.array(images).T
    held = hold_out(labels, prints.astype(np.uint64), lambda count: wanted, 0)
    assert set(labels[~held]) == set(labels) and not set(prints[held]) & set(prints[~held])


def test_given_splits_are_kept_but_for_copies_of_training_images():
    write_photos("photos/train")
    write_photos("photos/Validation", dict.fromkeys(COUNTS, 2), start=100)
    write_photos("photos/test", {"red": 3, "grün": 3}, start=200)
    picture("red", 0).save("photos/test/red/again.bmp")
    data = own()
    assert [len(split.labels) for split in (data.train_split, data.val_split, data.source.test)] == [47, 6, 6]
    assert "again.bmp" in data.describe() and "No test image, so in no figure: =blue <b>" in data.describe()


def test_a_validation_split_alone_is_the_test_and_chooses_nothing():
    write_photos("photos/train")
    write_photos("photos/val", start=100)
    assert len(own().source.test.labels) == 47 and not own().has_validation


def test_unreadable_images_are_all_named_and_skipped_only_on_request():
    write_photos()
    own().digest()  # what is cached must not hide later damage
    for name in ("red/3.png", "grün/new.jpg"):
        write(Path("photos", name), b"")
    with pytest.raises(UserError, match=r"2 of 48 images: .*new\.jpg.*3\.png"):
        own().digest()
    data = own(skip_unreadable=True)
    assert sum(data.class_counts) + len(data.source.test.labels) == 46 and "new.jpg" in data.describe()


def test_a_ratio_makes_any_folder_long_tailed():
    write_photos(counts=dict.fromkeys(COUNTS, 20))
    data = own(imbalance_ratio=4)
    assert data.class_counts == [16, 8, 4] and len(data.left_out().labels) == 20 and len(data.source.test.labels) == 12


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (lambda: "nothing", "does not exist"),
        (lambda: write_photos(counts={"red": 3}) and "photos", "only the class 'red'"),
        (lambda: write_photos(counts=dict.fromkeys(COUNTS, 1)) and "photos", "left to test on"),
        (lambda: listing(write_photos(), "{path},{label},x", "path,a,b\n"), "Set dataset.label_column to one of"),
        (lambda: listing(write_photos() | {"a.png": ""}, "{path},{label}", "path,label\n"), "line 2, gives no label"),
        (lambda: listing(write_photos() | {"gone.png": "red"}, "{path},{label}"), r"1 of 48 images: gone\.png"),
        (lambda: listing(write_photos() | {"photos/red/0.png": "Red"}, "{path},{label}"), "differ only in case"),
    ],
)
def test_a_mistake_is_named(prepare, message):
    with pytest.raises(UserError, match=message):
        own(prepare()).digest()


def test_batches_depend_on_the_epoch_but_not_on_the_workers():
    write_photos()
    loaders = [own(num_workers=workers, batch_size=16).train_dataloader() for workers in (0, 3)]
    for loader in loaders:
        loader.samplers = lambda epoch: [ShuffleSampler, View()]
    (first, later), (again, _) = ([list(loader), list(loader)] for loader in loaders)
    assert all(a.images.equal(b.images) for step in zip(first, again, strict=True) for a, b in zip(*step, strict=True))
    assert not first[0][0].labels.equal(later[0][0].labels)
    for one, other in first:
        assert one.labels.equal(other.labels) and not one.images.equal(other.images)
        assert one.images.mean((2, 3)).argmax(1).equal(2 - one.labels), "each image has its own label"


def test_workers_read_only_a_little_ahead():
    asked = []
    results = ordered_map(lambda item: item, (asked.append(item) or item for item in range(10**6)), 2, ahead=5)
    assert [next(results) for _ in range(3)] == [0, 1, 2] and len(asked) == 8


def write_lists(names, folder):
    for split, name in names.items():
        paths = [(f"{folder(split)}/n{label}/{split}_{each}.JPEG", label) for label in range(3) for each in range(2)]
        write(Path("large/lists", name), "".join(f"{path} {label}\n" for path, label in paths).encode())
        for seed, (path, _) in enumerate(paths):
            Path("large", path).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.random.default_rng(seed).integers(256, size=(30, 40, 3), dtype="u1")).save(
                Path("large", path)
            )


def test_the_large_benchmarks_follow_their_lists():
    write_lists(ImageNetLT.list_names, lambda split: "val" if split == "test" else "train")
    data = ImageNetLT("large")
    assert data.class_names == ["n0", "n1", "n2"] and data.class_counts == [2, 2, 2] and data.has_validation
    images, labels = next(iter(data.test_dataloader()))
    assert images.shape == (6, 3, 224, 224) and labels.equal(torch.arange(6) // 2)
    assert "the official ones of ImageNet-LT" in data.describe()

    with pytest.raises(UserError, match=r"iNaturalist18_train\.txt is not in large"):
        INaturalist2018("large").digest()
    write_lists(INaturalist2018.list_names, lambda split: "train_val2018/Plantae")
    assert not INaturalist2018("large").has_validation


@pytest.mark.parametrize("name", ["ImageNet_LT_val.head.txt", "iNaturalist18_val.head.txt"])
def test_the_real_lists_parse(name, real_data):
    file = real_data("format-samples") / name
    split, (path, label) = ImageNetLT("root")._read(file), file.read_text().splitlines()[-1].split()
    assert (split.pixels[-1], split.labels[-1]) == (f"root/{path}", int(label))

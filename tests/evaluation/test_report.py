import csv
import json
import re
import statistics
from html.parser import HTMLParser
from pathlib import Path

import photos
import pytest
import tables
from helpers import QUICK

import ltlearn
from ltlearn import UserError
from ltlearn.runs.atomic import write_csv

HOSTILE = "<script>alert(1)</script>"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(Path(file).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text.strip())


def test_an_image_run_writes_a_page_that_stands_alone(capsys):
    files = photos.write_photos()
    for file in list(files)[:8]:  # wrong labels, so that there are mistakes to show
        Path(file).rename(file.replace("red/", "grün/wrong"))
    run = photos.train("dataset.test_fraction=0.5")
    printed = capsys.readouterr().out
    assert printed.index("Training images per class") < printed.index("fit epoch") < printed.index("Balanced accuracy")
    assert printed.index("Balanced accuracy") < printed.index(" Accuracy")

    page = Page(run.path / "report.html")
    assert {"Classes", "Confusions", "Worst mistakes", "Calibration", "Training", "=blue <b>"} <= set(page.texts)
    assert f"{run.metrics['test/balanced_accuracy']:.2%}" in page.texts and "Features" not in page.texts
    assert page.links and all(link.startswith("data:image/webp") for link in page.links) and "script" not in page.tags
    assert "Features" in Page(ltlearn.run("task=report", f"run={run.path}", "tsne=true")).texts


def test_a_table_run_shows_its_threshold_bins_and_columns():
    run = tables.train(tables.payments().rename(columns={"amount": HOSTILE}))
    page = Page(run.path / "report.html")
    assert {"Precision and recall", "Feature importance", "Hardness bins"} <= set(page.texts)
    assert f"chosen: {run.metrics['threshold']:.3g}" in page.texts and "script" not in page.tags
    assert page.texts.index(HOSTILE) < page.texts.index("age")


def test_with_8000_classes_the_weakest_are_listed_and_the_rest_is_folded():
    run = ltlearn.run(*QUICK)
    classes = [
        {"class": f"species {n}", "train_count": 8000 // (n + 1), "test_count": 3, "accuracy": n != 77, "precision": 1}
        for n in range(8000)
    ]
    write_csv(run.path / "per_class.csv", [row | {"accuracy": float(row["accuracy"])} for row in classes])
    text = ltlearn.run("task=report", f"run={run.path}").read_text("utf-8")
    shown = re.sub(r"<details.*?</details>", "", text, flags=re.DOTALL)
    assert shown.count("<tr>") < 80 and "species 77<" in shown and "species 7999<" in text and len(text) < 3e6


def test_a_folder_of_runs_is_ranked_over_its_seeds():
    def scores(name, *overrides):
        words = ("dataset=checkerboard", "dataset.majority=1500", "learner=tree", "evaluation.bootstrap=0", *overrides)
        runs = [ltlearn.run(*words, f"seed={seed}", f"output_dir=sweep/{name}{seed}") for seed in range(2)]
        return [run.metrics["test/aucprc"] for run in runs]

    weak, strong = scores("a", "experiment=random_under", "learner.max_depth=1"), scores("b", "experiment=spe")
    Path("sweep/c").mkdir()
    Path("sweep/c/run.json").write_text(json.dumps({"format_version": 1}))
    page = Page(ltlearn.run("task=report", "run=sweep"))
    rows = list(csv.DictReader(Path("sweep/report.csv").read_text().splitlines()))
    assert [row["setting"] for row in rows] == ["spe", "random_under learner.max_depth=1"]
    assert [float(row["test/aucprc mean"]) for row in rows] == [statistics.fmean(strong), statistics.fmean(weak)]
    figures = f"{statistics.fmean(strong):.3f} ± {statistics.stdev(strong):.3f}"
    assert figures in page.texts and figures in Path("sweep/report.md").read_text("utf-8")
    assert r"random\_under" in Path("sweep/report.tex").read_text() and "1 unfinished" in " ".join(page.texts)
    with pytest.raises(UserError, match="No run has a figure for test/nothing"):
        ltlearn.run("task=report", "run=sweep", "metric=test/nothing")

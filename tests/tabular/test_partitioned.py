"""Real Dask clusters on loopback."""

import os
import signal
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from tables import payments, predict

import ltlearn
from ltlearn.errors import UserError
from ltlearn.tabular.partitioned import PartitionedTable

DATA = ("dataset=partitioned", "dataset.root=parts", "dataset.target=fraud", "evaluation.bootstrap=10")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    place = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **place) as cluster, Client(cluster) as client:
        yield client


def write_parts(frame):
    """As Spark leaves them: in folders by a column, beside markers, and not all with the same types."""
    for number, (is_new, part) in enumerate(frame.groupby("new_card")):
        (folder := Path("parts", f"new_card={str(is_new).lower()}")).mkdir(parents=True)
        part = part.drop(columns="new_card").astype({"shop": "category" if number else "str"})
        for name, rows in (("a", part[::2]), ("b", part[1::2]), ("empty", part[:0])):
            rows.to_parquet(folder / f"{name}.parquet", index=False, row_group_size=300)
    Path("parts/_SUCCESS").touch()


def on(client, *overrides):
    return ltlearn.run(*DATA, f"dataset.scheduler={client.scheduler.address}", *overrides)


@pytest.mark.parametrize("learner", ["lightgbm", "knn"])
def test_partitions_give_a_run_as_good_as_one_file(client, learner):
    frame = payments(6000).assign(row=range(6000)).drop(columns="day")
    frame.loc[:9, "fraud"] = None
    frame.loc[10:99, "fraud"] = frame.fraud[10:100].str.upper()
    write_parts(frame)
    frame.to_parquet("whole.parquet")
    run = on(client, f"learner={learner}", "dataset.id_columns=[row]")
    whole = ltlearn.run("dataset=table", "dataset.root=whole.parquet", "dataset.target=fraud", f"learner={learner}")
    assert sum(run.metrics[f"{part}/size"] for part in ("train", "val", "test")) == 5990
    assert run.metrics["test/aucprc"] == pytest.approx(whole.metrics["test/aucprc"], abs=0.06)
    assert run.metrics["train/features"] == whole.metrics["train/features"]
    assert pd.read_csv(run.path / "feature_importance.csv")["column"][0] == "amount"
    predicted = predict(run, "whole.parquet")
    assert (predicted.prediction == frame.fraud).mean() > 0.8 and list(predicted.payment_id) == list(frame.payment_id)


def test_a_split_by_time_or_group_leaks_nothing(client):
    frame = payments(3000).assign(card=np.arange(3000) // 10 * 7 % 300)
    write_parts(frame.assign(number=frame.index / 3, own_card=frame.card + 0.5))
    held = {}
    for setting, name in (({"time_column": "day"}, "number"), ({"group_column": "card"}, "own_card")):
        source = PartitionedTable("parts", "fraud", scheduler=client.scheduler.address, **setting)
        with source.opened():
            place = [column.name for column in source.table.columns for _ in range(column.width)].index(name)
            held[name] = [
                np.concatenate([piece.matrix[:, place] for piece in part.gather()]) for part in source._pieces
            ]
    train, validation, test = held["number"]
    assert train.max() < validation.min() and validation.max() < test.min() and abs(len(test) - 600) <= 2
    assert sum(len(set(cards)) for cards in held["own_card"]) == 300 and all(map(len, held["own_card"]))


@pytest.mark.parametrize("learner", ["blend", "knn"])
def test_files_by_month_with_three_classes_and_a_late_column(client, learner):
    frame = payments(2400)
    frame["fraud"] = frame.fraud.mask(frame.amount < 150, "Tiny")
    Path("parts").mkdir()
    for number in range(6):
        rows = frame[400 * number :][:400]
        rows.drop(columns=["age"] * (number == 0)).to_parquet(f"parts/{number}.parquet")
    run = on(client, f"learner={learner}", "dataset.time_column=day", "method.n_estimators=2")
    assert run.metrics["test/size"] == pytest.approx(480, abs=2) and run.metrics["test/aucprc"] > 0.6
    assert "age" in list(pd.read_csv(run.path / "feature_importance.csv")["column"])


def test_copies_and_a_revealing_column_are_found(client):
    frame = payments(1500).drop(columns="day")
    write_parts(pd.concat([frame, frame]).assign(verdict=lambda rows: rows.fraud))
    run = on(client, "learner=tree", "dataset.id_columns=[payment_id]")
    assert run.metrics["test/seen_in_training"] / run.metrics["test/size"] == pytest.approx(0.8, abs=0.06)
    assert run.metrics["train/revealing_columns"] == 1


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    from ltlearn.tabular import SelfPacedEnsembleClassifier

    write_parts(payments(3000))
    calm = on(client, "learner=lightgbm")
    before, add_member = set(client.run(os.getpid).values()), SelfPacedEnsembleClassifier._add_member

    def add_and_kill(self, *member):
        add_member(self, *member)
        if len(self.estimators_) == 5:
            busiest = max(client.has_what().items(), key=lambda entry: len(entry[1]))[0]
            os.kill(client.run(os.getpid)[busiest], signal.SIGKILL)

    monkeypatch.setattr(SelfPacedEnsembleClassifier, "_add_member", add_and_kill)
    disturbed = on(client, "learner=lightgbm")
    assert not before <= set(client.run(os.getpid).values())
    assert (disturbed.path / "model/arrays.safetensors").read_bytes() == (
        calm.path / "model/arrays.safetensors"
    ).read_bytes()
    assert disturbed.metrics["test/aucprc"] == calm.metrics["test/aucprc"]


def test_a_table_larger_than_the_workers_memory():
    import psutil

    limit, rows, width, random = 700e6, 40_000, 100, np.random.default_rng(0)
    Path("parts").mkdir()
    filler = {f"x{number}": random.integers(4, size=rows, dtype=np.int8) for number in range(width - 1)}
    for number in range(96):
        signal_column = random.normal(size=rows).astype("f4")
        is_fraud = signal_column + random.normal(0, 0.2, rows) > 3
        pq.write_table(pa.table(filler | {"signal": signal_column, "fraud": is_fraud}), f"parts/{number}.parquet")
    assert 96 * rows * width * 4 > 2 * limit
    peak, done, earlier = [0], threading.Event(), set(psutil.Process().children(recursive=True))

    def watch():
        while not done.wait(0.2):
            for worker in set(psutil.Process().children(recursive=True)) - earlier:
                peak.append(worker.as_dict(["memory_info"], ad_value=None)["memory_info"].rss)

    threading.Thread(target=watch, daemon=True).start()
    cluster = ("dataset.workers=2", f"dataset.memory_limit={limit:.0f}B")
    run = ltlearn.run(*DATA, *cluster, "learner=tree", "method.n_estimators=3")
    done.set()
    assert run.metrics["train/size"] > 2_200_000 and run.metrics["test/aucprc"] > 0.3  # chance is 0.002
    assert 0 < max(peak) < limit


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("experiment=smote", "only with experiment=spe"),
        ("dataset.target=frau", "Did you mean 'fraud'"),
        ("dataset.root=nowhere", "does not exist"),
        ("dataset.time_column=shop", "a date or a number in every row"),
        ("dataset.test_fraction=0.01", "test rows, and needs 20"),
        ("dataset.drop_duplicates=true", "fits in memory"),
    ],
)
def test_mistakes_are_named(client, override, message):
    write_parts(payments(1000))
    with pytest.raises(UserError, match=message):
        on(client, override)

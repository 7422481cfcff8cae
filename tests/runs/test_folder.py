import csv
import os

import pytest
from helpers import write

from ltlearn import UserError
from ltlearn.runs import Run, RunFolder
from ltlearn.runs.atomic import atomic_path, write_csv

CONFIG = {"seed": 0, "recipe": {"lr": 0.1}, "dataset": {"root": "a"}, "trainer": {"devices": 1}, "logger": {"csv": 1}}


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


@pytest.fixture
def used(tmp_path):
    folder = RunFolder(tmp_path / "run")
    with folder.claim(CONFIG, "command", "digest"):
        return folder


def test_other_settings_are_refused_by_name_and_nothing_changes(used):
    before = contents(used.path)
    changed = CONFIG | {"seed": 1, "recipe": {"lr": 0.2}}
    message = r"seed \(0 there, 1 now\); recipe.lr \(0.1 there, 0.2 now\)"
    with pytest.raises(UserError, match=message), used.claim(changed, "command", "digest"):
        pass
    assert contents(used.path) == before


def test_paths_devices_loggers_and_new_null_options_may_differ(used):
    moved = CONFIG | {"dataset": {"root": "b"}, "trainer": {"devices": 2}, "logger": {}, "later": None}
    with used.claim(moved, "command", "digest"):
        used.finish({"defined": 0.5, "undefined": float("nan")})
    assert Run.open(used.path).metrics == {"defined": 0.5, "undefined": None}


def test_a_start_on_other_hardware_is_recorded_once(used, monkeypatch):
    cores = os.cpu_count()
    for count in (cores, 1000, 1000):
        monkeypatch.setattr(os, "cpu_count", lambda count=count: count)
        with used.claim(CONFIG, f"on {count}", "digest"):
            pass
    used.finish({})
    record = Run.open(used.path).record
    starts = [(start["command"], start["hardware"]["cores"]) for start in (record, *record["resumed"])]
    assert starts == [("command", cores), ("on 1000", 1000)]


def test_one_process_at_a_time(used):
    second = RunFolder(used.path).claim(CONFIG, "command", "digest")
    with used.claim(CONFIG, "command", "digest"), pytest.raises(UserError, match="Another process"), second:
        pass


@pytest.mark.parametrize("name", ["config.yaml", "metrics.json", "model/weights", "run.json"])
def test_a_users_own_files_are_never_overwritten(name, tmp_path):
    write(tmp_path / name, b'{"mine": 1}')
    with pytest.raises(UserError, match=r"not a run folder|not written by"):
        RunFolder(tmp_path).check_config(CONFIG)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write(tmp_path / "file", b"old")
    with pytest.raises(OSError, match="full"), atomic_path(tmp_path / "file") as temporary:
        temporary.write_bytes(b"half")
        raise OSError("disk full")
    assert contents(tmp_path) == {tmp_path / "file": b"old"}


def test_text_in_a_csv_is_never_a_formula(tmp_path):
    write_csv(tmp_path / "a.csv", [{"name": name} for name in ("=1+1", "@x", "-1+2", "-1", "007", 'é,"')])
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines())
    assert [row["name"] for row in rows] == ["'=1+1", "'@x", "'-1+2", "-1", "007", 'é,"']

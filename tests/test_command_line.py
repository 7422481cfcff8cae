import json
import shlex

import pytest
from helpers import command_line


def test_the_demo_passes_80_percent_and_its_command_reprints_it(tmp_path):
    first = command_line()
    (folder,) = (tmp_path / "outputs").iterdir()
    metrics = (folder / "metrics.json").read_text()
    accuracy = json.loads(metrics)["test/accuracy"]
    assert accuracy > 0.8 and f"{accuracy:.2%}" in first.stdout and first.stderr == ""

    again = command_line(*shlex.split(first.stdout.splitlines()[0].partition("python -m ltlearn")[2]))
    assert "finished already" in again.stdout and f"{accuracy:.2%}" in again.stdout
    assert (folder / "metrics.json").read_text() == metrics

    refused = command_line("seed=1", f"output_dir={folder}")
    assert refused.returncode == 1 and "seed (0 there, 1 now)" in refused.stderr


@pytest.mark.parametrize(
    "arguments", [["experiment=nothing"], ["-m", "experiment=ce,nothing"], ["sed=1", "-m"], ["seed=x", "-m"]]
)
def test_a_mistake_is_one_line(arguments):
    result = command_line(*arguments)
    assert result.returncode == 1 and result.stderr.startswith("Error: ") and result.stderr.count("\n") == 1


def test_help_and_config_write_nothing(tmp_path):
    images, _, tables = command_line("--help").stdout.partition("Images:")[2].partition("Tables:")
    assert "ldam_drw" in images and "cifar100_lt" in images and "smote" not in images and "paysim" in tables
    assert "LDAMLoss" in command_line("experiment=ldam", "--cfg", "job").stdout
    assert not list(tmp_path.iterdir())

"""The package as a whole: its layers, and an installation outside the checkout."""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import QUICK, write

import ltlearn
from ltlearn.config import hydra_overrides
from ltlearn.config.arguments import Arguments

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"__main__", "__init__"},
    {"tasks"},
    {"config", "vision", "tabular", "theory"},
    {"evaluation", "building", "download", "encoding"},
    {"runs"},
    {"errors"},
]


def test_imports_point_one_way():
    depth = {name: level for level, names in enumerate(LAYERS) for name in names}
    for file in (ROOT / "src/ltlearn").rglob("*.py"):
        own = file.relative_to(ROOT / "src/ltlearn").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("ltlearn."):
                other = node.module.split(".")[1]
                assert other == own or depth[other] > depth[own], f"{file} imports {node.module}"


def test_the_entry_point_loads_no_torch():
    code = "import sys, ltlearn.__main__, ltlearn.tasks.train; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("kind", "spared"), [("images", "pytorch_lightning"), ("table", "sklearn")])
def test_a_saved_model_loads_without_what_only_training_needs(kind, spared):
    run = ROOT / "tests/fixtures/format-1" / kind
    code = f"import sys, ltlearn; ltlearn.load({str(run)!r}); sys.exit({spared!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def example_files(page):
    """The code blocks of a page that follow a file name."""
    text = (ROOT / page).read_text("utf-8")
    return dict(re.findall(r"`([\w/]+\.(?:py|yaml))`:\n\n```\w+\n(.*?)```", text, re.DOTALL))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_it_runs_the_example_of_the_manual(source, tmp_path):
    checkout, site, work = tmp_path / "checkout", tmp_path / "site", tmp_path / "my work"
    for name in ("src", "conf"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    if source == "wheel":  # by way of the sdist
        subprocess.run([sys.executable, "-m", "build", "--no-isolation", checkout], check=True)
        (requirement,) = checkout.glob("dist/*.whl")
    else:
        git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "all"]):
            subprocess.run([*git, *arguments], check=True)
        requirement = f"git+{checkout.as_uri()}"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, requirement], check=True)
    shutil.rmtree(checkout)

    for name, content in example_files("docs/extending.md").items():
        write(work / name, content.encode())
    command = [site / "bin/ltlearn", "--config-dir", "my_conf", "experiment=poly_drw", *QUICK, "output_dir=run"]
    subprocess.run(command, cwd=work, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert (site / "ltlearn/conf/config.yaml").exists() and (work / "run/metrics.json").exists()
    assert "my_loss.PolyLoss" in (work / "run/config.yaml").read_text()
    if source == "wheel":
        command = [*command[:3], "experiment=ce", "method=center_loss", *QUICK, "output_dir=method"]
        subprocess.run(command, cwd=work, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
        assert json.loads((work / "method/metrics.json").read_text())["centres/length"] > 0
        assert len(ltlearn.load(work / "method").class_names) == 10  # here `my_method` cannot be imported


def documented_commands():
    text = "\n".join(page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])
    return sorted(set(re.findall(r"^(?:\.venv/bin/)?python -m ltlearn( .*)$", text, re.MULTILINE)))


@pytest.mark.parametrize("command", documented_commands())
def test_documented_command_composes(command, tmp_path):
    for name, content in (example_files("docs/extending.md") | example_files("docs/studies.md")).items():
        write(tmp_path / name, content.encode())
    arguments = Arguments.parse(shlex.split(command, comments=True))
    assert hydra_overrides(arguments.overrides, arguments.config_dir, arguments.is_sweep)


def test_the_manual_names_every_choice():
    text = "\n".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    files = [file for file in ROOT.glob("conf/*/*.yaml") if file.parent.name not in ("family", "trainer")]
    choices = {f"{file.parent.name}={file.stem}": file.stem for file in files if file.stem != "none"}
    assert [choice for choice, name in choices.items() if choice not in text and f"`{name}`" not in text] == []


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], page.name


@pytest.mark.parametrize("notebook", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_notebook_runs(notebook, capsys):
    cells = [cell for cell in json.loads(notebook.read_bytes())["cells"] if cell["cell_type"] == "code"]
    exec("\n".join("".join(cell["source"]) for cell in cells), {})
    assert re.search(r"\d\.\d", capsys.readouterr().out), "it shows no figure"

"""The text of `--help`."""

import re
import textwrap
from pathlib import Path

from ltlearn.config.folders import SHIPPED, options

_EXAMPLES = """ltlearn: learning from imbalanced data. With no arguments it trains the demo.

  python -m ltlearn dataset=images dataset.root=photos/
  python -m ltlearn dataset=table dataset.root=payments.csv dataset.target=is_fraud
  python -m ltlearn task=predict run=outputs/my-run input=new/ output=predictions.csv
  python -m ltlearn experiment=ldam_drw dataset=cifar10_lt dataset.imbalance_ratio=50
  python -m ltlearn -m experiment=ce,bbn seed=0,1,2     a sweep
  python -m ltlearn experiment=bbn --cfg job            every key of a run
  python -m ltlearn --config-dir my_conf ...            add your own configs

Choose with group=name, and set a key with key=value.
"""
_SECTIONS = {
    "Images": ("experiment", "dataset", "model", "pretrain", "unlabeled", "rebalance"),
    "Tables": ("experiment", "dataset", "learner"),
    "Both": ("task", "study"),
}
_SHARED = ("experiment", "dataset")


def help_text(user_folder: Path | None) -> str:
    lines = [_EXAMPLES]
    for title, groups in _SECTIONS.items():
        lines.append(f"{title}:")
        for group in groups:
            names = options(group, user_folder)
            if group in _SHARED:
                names = [name for name in names if _is_for_tables(group, name, user_folder) == (title == "Tables")]
            lines.append(
                textwrap.fill(", ".join(names), 100, initial_indent=f"  {group:12}", subsequent_indent=" " * 14)
            )
    listed = {group for groups in _SECTIONS.values() for group in groups}
    others = sorted({folder.name for folder in SHIPPED.glob("*/")} - listed - {"family"})
    return "\n".join([*lines, "", textwrap.fill(f"Other groups: {', '.join(others)}.", 100)])


def _is_for_tables(group: str, name: str, user_folder: Path | None) -> bool:
    """From the file's text, since composing them all would take seconds."""
    files = (folder / group / f"{name}.yaml" for folder in (SHIPPED, user_folder) if folder)
    return bool(re.search(rb"/learner:|: tables", next(filter(Path.exists, files)).read_bytes()))

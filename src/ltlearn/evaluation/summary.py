"""The table that ends a run."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ltlearn.runs import Metrics, Run, RunFolder

PERCENT, DECIMAL, COUNT = "{:.2%}", "{:.4f}", "{:,.0f}"
# In order of display. A key that the run lacks is left out.
ROWS = {
    "test/aucprc": ("Average precision (AUCPRC)", DECIMAL),
    "test/roc_auc": ("ROC AUC", DECIMAL),
    "test/precision_at_k": ("Precision in the top alerts", DECIMAL),
    "test/top_k": ("  number of top alerts", COUNT),
    "test/brier": ("Brier score", "{:.3g}"),
    "threshold": ("Threshold, chosen without the test rows", "{:.4g}"),
    "test/precision": ("Precision on the rarest class", DECIMAL),
    "test/recall": ("Recall of the rarest class", DECIMAL),
    "test/f1": ("F1", DECIMAL),
    "test/gmean": ("G-mean", DECIMAL),
    "test/mcc": ("MCC", DECIMAL),
    "test/accuracy": ("Accuracy", PERCENT),
    "test/balanced_accuracy": ("Balanced accuracy", PERCENT),
    "test/many": ("  many-shot classes (over 100 images)", PERCENT),
    "test/medium": ("  medium-shot classes (20 to 100)", PERCENT),
    "test/few": ("  few-shot classes (under 20)", PERCENT),
    "test/macro_f1": ("Macro F1", PERCENT),
    "test/ece": ("Calibration error (ECE)", PERCENT),
    "test/size": ("Test examples", COUNT),
    "test/rare_rows": ("  of the rarest class", COUNT),
    "test/seen_in_training": ("  with a copy in training", COUNT),
    "train/size": ("Training examples", COUNT),
    "unlabeled/kept": ("Pseudo-labelled images", COUNT),
    "unlabeled/accuracy": ("  right among them", PERCENT),
    "rebalance/tau": ("Tau", "{:.2g}"),
    "train/epochs": ("Epochs", COUNT),
    "train/seconds": ("Training time", "{:,.1f} s"),
    "val/epoch": ("Reported epoch, chosen on validation", COUNT),
    "val/balanced_accuracy": ("Balanced accuracy on validation", PERCENT),
    "selected_on_test/epoch": ("Best test epoch (selected on test: optimistic)", COUNT),
    "selected_on_test/accuracy": ("  its accuracy (selected on test)", PERCENT),
    "selected_on_test/aucprc": ("Paper's protocol (optimistic): AUCPRC", DECIMAL),
    "selected_on_test/f1": ("  F1, threshold tuned on test", DECIMAL),
    "selected_on_test/gm": ("  GM, threshold tuned on test", DECIMAL),
    "selected_on_test/mcc": ("  MCC, threshold tuned on test", DECIMAL),
}


def title_of(run: Run) -> str:
    source = run.config.get("evaluated", {}).get("input")
    return f"{run.config['experiment']} on {source or run.config['dataset'].get('name', 'your data')}"


def summary_rows(metrics: Metrics) -> tuple[list[str], dict[str, list[str]]]:
    """The headings of the figures' columns, and each key's label and figures."""
    has_intervals, has_copies = "test/aucprc_low" in metrics, "test_unseen/size" in metrics
    keys = [key for key in ROWS if key in metrics]
    # The two are equal on a balanced test set. On a skewed one, plain accuracy flatters.
    plain, balanced = (metrics.get(f"test/{name}") for name in ("accuracy", "balanced_accuracy"))
    if plain is not None and balanced is not None and abs(plain - balanced) > 1e-9:
        keys.remove("test/accuracy")
        keys.insert(keys.index("test/few" if "test/few" in keys else "test/balanced_accuracy") + 1, "test/accuracy")
    rows = {}
    for key in keys:
        label, form = ROWS[key]
        low, high = (_shown(metrics, f"{key}_{end}", form) for end in ("low", "high"))
        unseen = _shown(metrics, key.replace("test/", "test_unseen/"), form) if key.startswith("test/") else ""
        beside = [low and f"{low}-{high}"] * has_intervals + [unseen] * has_copies
        rows[key] = [label, _shown(metrics, key, form), *beside]
    return ["Result"] + ["95% interval"] * has_intervals + ["Unseen rows"] * has_copies, rows


def print_summary(run: Run) -> None:
    headings, rows = summary_rows(run.metrics)
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column(Text(title_of(run)))
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True)
    for row in rows.values():
        table.add_row(*row)
    Console().print(table)
    if (report := RunFolder(run.path).report).exists():
        print(f"Report: {report}")
    print(f"Run folder: {run.path}")


def _shown(metrics: Metrics, key: str, form: str) -> str:
    return "" if key not in metrics else "-" if metrics[key] is None else form.format(metrics[key])

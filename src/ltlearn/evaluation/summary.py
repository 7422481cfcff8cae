"""The table that ends a run."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ltlearn.runs import Run

PERCENT, DECIMAL, COUNT = "{:.2%}", "{:.4f}", "{:,.0f}"
# In order of display. A key that the run lacks is left out.
ROWS = {
    "test/accuracy": ("Accuracy", PERCENT),
    "test/balanced_accuracy": ("Balanced accuracy", PERCENT),
    "test/many": ("  many-shot classes (over 100 images)", PERCENT),
    "test/medium": ("  medium-shot classes (20 to 100)", PERCENT),
    "test/few": ("  few-shot classes (under 20)", PERCENT),
    "test/macro_f1": ("Macro F1", PERCENT),
    "test/ece": ("Calibration error (ECE)", PERCENT),
    "test/size": ("Test examples", COUNT),
    "train/size": ("Training examples", COUNT),
    "train/epochs": ("Epochs", COUNT),
    "train/seconds": ("Training time", "{:,.1f} s"),
    "val/epoch": ("Reported epoch, chosen on validation", COUNT),
    "val/balanced_accuracy": ("  its balanced accuracy there", PERCENT),
    "selected_on_test/epoch": ("Best test epoch (selected on test: optimistic)", COUNT),
    "selected_on_test/accuracy": ("  its accuracy (selected on test)", PERCENT),
}


def print_summary(run: Run) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column(Text(f"{run.config['experiment']} on {run.config['dataset'].get('name', 'your data')}"))
    table.add_column("Result", justify="right")
    for key, (label, form) in ROWS.items():
        if key in run.metrics:
            table.add_row(label, "-" if run.metrics[key] is None else form.format(run.metrics[key]))
    Console().print(table)
    print(f"Run folder: {run.path}")

"""What each of two nodes runs in test_ranks.py. It notes what its process saw and wrote."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import ltlearn
from ltlearn.vision import ImageMethod

notes = {"writes": [], "runs": {}}


def audit(event, arguments):
    if event == "open" and "runs/" in str(arguments[0]) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        notes["writes"].append(str(arguments[0]))


def note_batch(module, batch, index):
    first = batch if hasattr(batch, "labels") else batch[0]
    current["labels"] += first.labels.tolist()
    current["sizes"].append(len(first.labels))
    return batch


def note_weights(module):
    current["weights"].append(float(sum(value.double().square().sum() for value in module.state_dict().values())))


sys.addaudithook(audit)
ImageMethod.on_after_batch_transfer, ImageMethod.on_fit_end = note_batch, note_weights
for name, overrides in json.loads(sys.argv[1]).items():
    current = notes["runs"][name] = {"labels": [], "sizes": [], "weights": []}
    with suppress(SystemExit):
        ltlearn.run(*overrides, "trainer.accelerator=cpu", "trainer.num_nodes=2", f"output_dir=runs/{name}")
Path(f"rank{os.environ['RANK']}.json").write_text(json.dumps(notes))

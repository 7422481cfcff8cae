"""Short fits in a plain Lightning Trainer, and the pieces of a plain loop to compare them with."""

import copy

import pytorch_lightning as pl
import torch

from ltlearn import vision


class Recorder(pl.Callback):
    def __init__(self):
        self.steps = []

    def on_train_batch_start(self, trainer, module, batch, batch_idx):
        self.steps.append((trainer.current_epoch, batch))


class Snapshots(pl.Callback):
    """A copy of the network after each epoch, and each parameter group's rate in that epoch's last step."""

    def __init__(self):
        self.networks, self.rates = [], []

    def on_train_epoch_end(self, trainer, module):
        self.networks.append(copy.deepcopy(module.network))
        self.rates.append({group["label"]: group["lr"] for group in trainer.optimizers[0].param_groups})

    def changed(self, epoch):
        """The network's parts whose weights or statistics differ from the epoch before."""
        before, after = (self.networks[index].state_dict() for index in (epoch - 1, epoch))
        return {name.split(".")[0] for name in after if not after[name].equal(before[name])}


def fit(module, epochs, *data, callbacks=(), **options):
    recorder = Recorder()
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "accelerator": "cpu"}
    trainer = pl.Trainer(
        max_epochs=epochs, callbacks=[recorder, *callbacks], enable_model_summary=False, **quiet, **options
    )
    trainer.fit(module, *data)
    return trainer, recorder.steps


def backbone():
    torch.manual_seed(0)
    return vision.CifarResNet(depth=8, width=4, in_channels=1)


def descend(optimizer, rate, loss):
    optimizer.param_groups[0]["lr"] = rate
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

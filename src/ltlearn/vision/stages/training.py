"""One stage of training: a Lightning Trainer that resumes from its folder."""

import logging
import signal
import threading
import time
import timeit
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import LambdaCallback
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from ltlearn.errors import UserError, check_flag, check_integer
from ltlearn.runs.loggers import Logger
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.hardware import fastest_precision, reuse_freed_memory
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.ranks import is_first, of_first
from ltlearn.vision.stages.checkpoints import EpochCheckpoints, SafetensorsIO
from ltlearn.vision.stages.history import History, Monitor
from ltlearn.vision.stages.progress import StageProgress
from ltlearn.vision.stages.whole_step import check_compilable, whole_steps

log = logging.getLogger(__name__)
_FIXED: dict[str, Any] = {
    "logger": False,
    "enable_checkpointing": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "use_distributed_sampler": False,
    "limit_val_batches": 0,  # monitors validate, with the code that tests
}
# They would end a stage before its schedule does, and the run would be reported as whole.
_EARLY_STOPS = ("max_steps", "max_time", "fast_dev_run")
_TIMED_STEPS, _TIMED_IMAGES = 6, 16


def trainer_options(config: Mapping[str, Any]) -> dict[str, Any]:
    """The `trainer` node as checked Trainer arguments, with `precision: auto` worked out."""
    check_integer("trainer.max_epochs", config["max_epochs"], 1)
    if refused := [key for key in _EARLY_STOPS if key in config]:
        raise UserError(f"trainer.{refused[0]} would cut the schedule short. Set trainer.max_epochs instead.")
    options = {**config, "precision": None if config["precision"] == "auto" else config["precision"]}
    try:
        with _quiet_lightning():
            trainer = _trainer(options)
    except (MisconfigurationException, TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"trainer: {str(error).splitlines()[0]}") from error
    if trainer.world_size > 1:
        options.setdefault("strategy", "ddp_find_unused_parameters_true")  # some methods rest layers for an epoch
    if options["precision"] is None:
        options["precision"] = fastest_precision(trainer.strategy.root_device)
    elif trainer.precision in ("32-true", "bf16-mixed", "16-mixed"):
        options["precision"] = trainer.precision
    else:
        raise UserError(f"trainer.precision must be auto, 32-true, bf16-mixed or 16-mixed, not {config['precision']}.")
    if check_flag("trainer.compile", options.get("compile", False)):
        check_compilable(idle_trainer(options))
        options.setdefault("benchmark", True)
    return options


def train_stage(
    name: str,
    module: ImageMethod,
    data: LongTailedDataModule,
    options: Mapping[str, Any],
    checkpoints_folder: Path,
    loggers: Sequence[Logger],
    monitors: Sequence[Monitor] = (),
) -> History:
    """Train `module` in place, from its last checkpoint if it has one."""
    reuse_freed_memory()
    history = History(name, data.seed, loggers, monitors)
    progress, checkpoints = StageProgress(history), EpochCheckpoints(checkpoints_folder / name)
    averaging = [module.averaging] if module.averaging else []
    if latest := of_first(checkpoints.latest() if is_first() else None):
        log.info("Resuming from %s", latest)
    with _quiet_lightning():
        trainer = _trainer(options, callbacks=[*averaging, history, progress], plugins=[SafetensorsIO()])
        trainer.callbacks.append(checkpoints)  # type: ignore[attr-defined]
        try:
            with _ordinary_signals(trainer), whole_steps(module, trainer) if options.get("compile") else nullcontext():
                trainer.fit(module, datamodule=data, ckpt_path=latest)
        finally:
            progress.close()
    return history


def idle_trainer(options: Mapping[str, Any]) -> pl.Trainer:
    """One that only tells the devices and the ranks."""
    with _quiet_lightning():
        return _trainer(options)


def seconds_per_step(module: pl.LightningModule, data: LongTailedDataModule, options: Mapping[str, Any]) -> float:
    """From a few real steps, which change `module`."""
    reuse_freed_memory()
    times: list[float] = []
    clock = LambdaCallback(on_train_batch_end=lambda *_: times.append(time.perf_counter()))
    with _quiet_lightning():
        alone = {**options, "devices": 1, "num_nodes": 1, "strategy": "auto"}
        _trainer(alone, max_steps=_TIMED_STEPS, callbacks=[clock]).fit(module, datamodule=data)
    return float(np.median(np.diff(times))) if len(times) > 1 else 0.0


def seconds_per_image(network: torch.nn.Module, data: LongTailedDataModule, options: Mapping[str, Any]) -> float:
    """Of a pass that trains nothing."""
    reuse_freed_memory()
    trainer = idle_trainer(options)
    images = next(iter(data.in_order(data.train_split)))[0][:_TIMED_IMAGES].to(trainer.strategy.root_device)
    network.eval().to(images.device)
    with torch.no_grad(), trainer.precision_plugin.forward_context():
        return min(timeit.repeat(lambda: network(images).cpu(), number=1, repeat=2)) / len(images)


def _trainer(options: Mapping[str, Any], **more: Any) -> pl.Trainer:
    return pl.Trainer(**{key: value for key, value in options.items() if key != "compile"}, **_FIXED, **more)


@contextmanager
def _ordinary_signals(trainer: pl.Trainer) -> Iterator[None]:
    """Lightning exits with 0 on SIGTERM. On Ctrl-C it exits even from a notebook, and ignores the next one."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except SystemExit:
        if trainer.received_sigterm:
            log.info("Stopped by SIGTERM. The same command resumes the run.")
            raise SystemExit(128 + signal.SIGTERM) from None
        if trainer.interrupted:
            raise KeyboardInterrupt from None
        raise
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in handlers.items():
                signal.signal(number, handler or signal.SIG_DFL)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric"))}
    for logger in loggers:
        logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=FutureWarning, module="pytorch_lightning")
            warnings.filterwarnings("ignore", r"Found \d+ module\(s\) in eval mode")  # a frozen backbone
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)

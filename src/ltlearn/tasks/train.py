"""`task=train`: start, resume or reprint a run."""

import logging
import os
from contextlib import ExitStack
from pathlib import Path

from ltlearn.building import build
from ltlearn.config import Request
from ltlearn.errors import UserError, check_integer
from ltlearn.evaluation.report import write_run_report
from ltlearn.evaluation.summary import print_summary
from ltlearn.runs import Run, RunFolder
from ltlearn.runs.log import log_to_console, log_to_file
from ltlearn.tasks.kinds import Job, SharedJob, prepare_job
from ltlearn.tasks.processes import run_on_each_device, started_by_ltlearn

log = logging.getLogger(__name__)


def main(request: Request) -> Run:
    with log_to_console():
        run = train(request)
    if not started_by_ltlearn():  # its parent prints it
        print_summary(run)
    return run


def train(request: Request, needs_validation: bool = False) -> Run:
    config = request.config
    check_integer("seed", config["seed"])
    folder = RunFolder(Path(config["output_dir"]))
    folder.check_config(config)  # before the slow imports
    job = prepare_job(config)
    if needs_validation and not job.has_validation:
        raise UserError("This data has no validation split to choose on. Set dataset.val_per_class.")
    if isinstance(job, SharedJob) and job.processes > 1 and not folder.is_finished:
        if not job.is_launched:
            count = job.processes
            del job  # its data is loaded again by each process
            run_on_each_device(request.command, count, quiet=not log.isEnabledFor(logging.INFO))
            return Run.open(folder.path)
        if not job.join(folder):
            raise SystemExit(0)
    with folder.claim(config, request.command, job.data_digest):
        if folder.is_finished:
            log.info("This run has finished already.")
        else:
            with log_to_file(folder.log):
                log.info("To resume or reprint this run: %s", request.command)
                _run(job, folder, config)
        if not folder.report.exists() and os.access(folder.path, os.W_OK):  # also if it was killed just before
            write_run_report(Run.open(folder.path), folder.report)
    return Run.open(folder.path)


def _run(job: Job, folder: RunFolder, config: dict) -> None:
    loggers, run = [], None
    with ExitStack() as stack:
        for name, spec in config["logger"].items():
            loggers.append(build(f"logger.{name}", spec, {"folder": folder.path, "config": config}))
            stack.callback(lambda logger: logger.close(run), loggers[-1])
        folder.finish(job.run(folder, loggers))
        run = Run.open(folder.path)

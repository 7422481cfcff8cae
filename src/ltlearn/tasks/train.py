"""`task=train`: start, resume or reprint a run."""

import logging
from pathlib import Path

from ltlearn.building import build
from ltlearn.config import Request
from ltlearn.errors import check_integer
from ltlearn.evaluation.report import write_run_report
from ltlearn.evaluation.summary import print_summary
from ltlearn.runs import Run, RunFolder
from ltlearn.runs.log import log_to_console, log_to_file
from ltlearn.tasks.kinds import prepare_job

log = logging.getLogger(__name__)


def main(request: Request) -> Run:
    with log_to_console():
        run = train(request)
    print_summary(run)
    return run


def train(request: Request) -> Run:
    config = request.config
    check_integer("seed", config["seed"])
    folder = RunFolder(Path(config["output_dir"]))
    folder.check_config(config)  # before the slow imports
    job = prepare_job(config)
    with folder.claim(config, request.command, job.data_digest):
        if folder.is_finished:
            log.info("This run has finished already.")
        else:
            with log_to_file(folder.log):
                log.info("To resume or reprint this run: %s", request.command)
                known = {"folder": folder.path, "config": config}
                loggers = [build(f"logger.{name}", spec, known) for name, spec in config["logger"].items()]
                folder.finish(job.run(folder, loggers))
                write_run_report(Run.open(folder.path), folder.report)
    return Run.open(folder.path)

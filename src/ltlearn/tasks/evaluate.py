"""`task=evaluate`: test a saved run again, or on new labelled data. The run itself is only read."""

import logging
from pathlib import Path

from ltlearn.config import Request
from ltlearn.evaluation.report import write_run_report
from ltlearn.evaluation.summary import print_summary
from ltlearn.runs import Run, RunFolder
from ltlearn.runs.log import log_to_console
from ltlearn.tasks.kinds import check_applies, find_model, prepare_evaluation

log = logging.getLogger(__name__)
_RECORDED = ("run", "input", "prior", "trained_prior")


def main(request: Request) -> Run:
    asked = request.config
    run = Run.open(asked["run"])
    kind = find_model(run.path)[1]
    check_applies(asked, kind)
    with log_to_console():
        if kind == "tables" and asked["input"] is None:
            log.info("These are the figures that the run saved. Name a labelled file with input= to score new rows.")
        else:
            run = _evaluate(run, request)
    print_summary(run)
    return run


def _evaluate(run: Run, request: Request) -> Run:
    asked = request.config
    config = run.config | {"task": "evaluate", "evaluated": {key: asked[key] for key in _RECORDED}}
    folder = RunFolder(Path(asked["output_dir"]))
    folder.check_config(config)
    evaluation = prepare_evaluation(run, asked)
    with folder.claim(config, request.command, evaluation.data_digest):
        if not folder.is_finished:
            folder.finish(evaluation.run(folder))
            write_run_report(Run.open(folder.path), folder.report)
    return Run.open(folder.path)

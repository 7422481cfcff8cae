"""`task=report`: one HTML page for a run, or a ranking for a folder of runs."""

import logging
from pathlib import Path

from ltlearn.config import Request
from ltlearn.errors import UserError, check_flag
from ltlearn.evaluation.report import GENERATOR, RANKING_SUFFIXES, Ranking, write_run_report
from ltlearn.runs import Run, RunFolder
from ltlearn.runs.log import log_to_console
from ltlearn.tasks.outputs import check_output

log = logging.getLogger(__name__)


def main(request: Request) -> Path:
    config = request.config
    folder = RunFolder(Path(config["run"]))
    output = Path(config["output"] or folder.report)
    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"output={output} must end in .html. A ranking's other forms are written beside it.")
    check_output(output, "ltlearn report", lambda start: GENERATOR.encode() in start)
    run = Run.open(folder.path) if folder.record.exists() else None
    if check_flag("tsne", config["tsne"]) and (run is None or run.config["kind"] != "images"):
        raise UserError("tsne=true needs a single image run.")
    with log_to_console():
        if run is None:
            _rank(folder.path, config["metric"], output)
        elif config["tsne"]:
            from ltlearn.vision.embedding import embed

            write_run_report(run, output, embed(run, config["max_images"], config["dataset"], config["trust"]))
        else:
            write_run_report(run, output)
        log.info("Report: %s", output)
    return output


def _rank(folder: Path, metric: str | None, output: Path) -> None:
    ranking = Ranking(folder, metric)
    for suffix in RANKING_SUFFIXES:
        check_output(output.with_suffix(suffix), "ltlearn ranking", lambda start: output.exists() and b"Rank" in start)
    ranking.write(output)
    ranking.print()
    log.info("Also as %s", ", ".join(str(output.with_suffix(suffix)) for suffix in RANKING_SUFFIXES))

"""`task=report`: one HTML page for a run, or a ranking for a folder of runs."""

from pathlib import Path

from ltlearn.config import Request
from ltlearn.errors import UserError, check_flag
from ltlearn.evaluation.report import GENERATOR, RANKING_SUFFIXES, Ranking, write_run_report
from ltlearn.runs import Run, RunFolder
from ltlearn.tasks.outputs import check_output


def main(request: Request) -> Path:
    config = request.config
    folder = RunFolder(Path(config["run"]))
    output = Path(config["output"] or folder.report)
    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"output={output} must end in .html. A ranking's other forms are written beside it.")
    run = Run.open(folder.path) if folder.record.exists() else None
    if check_flag("tsne", config["tsne"]) and (run is None or run.config["kind"] != "images"):
        raise UserError("tsne=true needs a single image run.")
    if run is None:
        return rank(folder.path, config["metric"], output)
    _check_page(output)
    if config["tsne"]:
        from ltlearn.vision.embedding import embed

        write_run_report(run, output, embed(run, config["max_images"], config["dataset"], config["trust"]))
    else:
        write_run_report(run, output)
    print(f"Report: {output}")
    return output


def rank(folder: Path, metric: str | None, output: Path) -> Path:
    ranking = Ranking(folder, metric)
    ranking.print()
    _check_page(output)
    for suffix in RANKING_SUFFIXES:
        check_output(output.with_suffix(suffix), "ltlearn ranking", lambda start: output.exists() and b"Rank" in start)
    ranking.write(output)
    print(f"Report: {output}, and beside it as {', '.join(RANKING_SUFFIXES)}")
    return output


def _check_page(output: Path) -> None:
    check_output(output, "ltlearn report", lambda start: GENERATOR.encode() in start)

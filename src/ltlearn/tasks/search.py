"""`task=search`: Optuna looks for the settings with the best validation figure."""

import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, RangeSweep

from ltlearn.config import Request, compose
from ltlearn.config.arguments import to_hydra
from ltlearn.config.sweeps import job_name
from ltlearn.errors import UserError, check_integer
from ltlearn.evaluation.report.ranking import lower_is_better
from ltlearn.runs import Run, RunFolder
from ltlearn.tasks.report import rank
from ltlearn.tasks.train import train

_METRICS = {"images": "val/balanced_accuracy", "tables": "val/aucprc"}
Suggest = Callable[[Any], Any]  # from an Optuna trial to a value


def main(request: Request) -> Run:
    """The best run. The same command proposes the same trials, so finished ones are only read."""
    settings, folder = request.config["search"], Path(request.config["output_dir"])
    metric, trials = settings["metric"], check_integer("search.trials", settings["trials"], 1)
    if metric is not None and not str(metric).startswith("val/"):
        raise UserError(f"search.metric must be a validation figure such as val/balanced_accuracy, not {metric}.")
    fixed, space = _split(request)
    if not importlib.util.find_spec("optuna"):
        raise UserError("task=search needs the search extra: pip install optuna")
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=check_integer("search.seed", settings["seed"]))
    direction: Any = "minimize" if metric and lower_is_better(metric) else "maximize"
    study, runs, failures = optuna.create_study(direction=direction, sampler=sampler), {}, []
    for number in range(1, trials + 1):
        trial = study.ask()
        chosen = [f"{key}={suggest(trial)}" for key, suggest in space.items()]
        job = compose([*fixed, *chosen, f"output_dir={folder / job_name(chosen)}"], request.config_dir)
        metric = metric or _METRICS[job.config["kind"]]
        try:
            runs[trial.number] = train(job, needs_validation=True)
        except UserError as error:
            failures.append(error)
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            print(f"[{number}/{trials}] {' '.join(chosen)}: failed: {error}", flush=True)
            continue
        if (value := runs[trial.number].metrics.get(metric)) is None:
            raise UserError(f"search.metric: {runs[trial.number].path / 'metrics.json'} has no figure for {metric}.")
        study.tell(trial, value)
        print(f"[{number}/{trials}] {' '.join(chosen)}: {metric} {value:.4f}", flush=True)
    if not runs:
        raise UserError(f"Every trial failed. The first: {failures[0]}")
    rank(folder, metric, RunFolder(folder).report)
    best = runs[study.best_trial.number]
    print(f"The best of them: {best.record['command']}")
    return best


def _split(request: Request) -> tuple[list[str], dict[str, Suggest]]:
    fixed, space = [], {}
    for word in request.passed_on:
        (parsed,) = OverridesParser.create().parse_overrides([to_hydra(word)])
        if not parsed.is_sweep_override():
            fixed.append(word)
        elif parsed.key_or_group == "seed" or parsed.key_or_group.startswith("dataset"):
            raise UserError(f"{word} would search for lucky data or a lucky seed. Give it one value, or sweep with -m.")
        else:
            space[parsed.get_key_element()] = _suggestion(parsed)
    if not space:
        raise UserError("Name what to search, such as loss=ce,focal or 'recipe.lr=tag(log,interval(0.01,0.3))'.")
    return fixed, space


def _suggestion(override: Any) -> Suggest:
    key, sweep = override.key_or_group, override.value()
    if isinstance(sweep, IntervalSweep):
        is_log = "log" in sweep.tags
        low, high = sweep.start or 0.0, sweep.end or 0.0
        if low > high or (is_log and low <= 0):
            raise UserError(f"The interval of {key} must rise, and on a log scale start above 0.")
        return lambda trial: float(f"{trial.suggest_float(key, low, high, log=is_log):.4g}")
    if not override.is_discrete_sweep() or not (values := list(override.sweep_string_iterator())):
        raise UserError(f"List the values of {key}, or give a range or an interval.")
    if isinstance(sweep, RangeSweep):
        return lambda trial: values[trial.suggest_int(key, 0, len(values) - 1)]
    return lambda trial: trial.suggest_categorical(key, values)

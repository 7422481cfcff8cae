"""The command line."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from ltlearn import config
from ltlearn.config.arguments import Arguments
from ltlearn.config.folders import checked_user_folder
from ltlearn.config.help import help_text
from ltlearn.errors import UserError
from ltlearn.tasks import perform
from ltlearn.tasks.sweep import run_job, sweep


def main() -> None:
    atexit.register(_skip_last_collection)
    # `python -m` finds the user's own modules in the working folder, so the script must too.
    sys.path.append(str(Path.cwd()))
    with _short_errors():
        arguments = Arguments.parse(sys.argv[1:])
        if {"--help", "-h"} & set(arguments.hydra_flags):
            print(help_text(checked_user_folder(arguments.config_dir) if arguments.config_dir else None))
        elif arguments.hydra_flags:
            _hand_to_hydra(arguments)
        else:
            perform(config.compose(arguments.overrides, arguments.config_dir))


def _skip_last_collection() -> None:
    """Freeing the libraries' objects one by one takes most of a second. Triton would report its own as leaks."""
    if "triton" not in sys.modules:
        gc.freeze()


def _hand_to_hydra(arguments: Arguments) -> None:
    """Sweeps, `--cfg` and the like."""
    from argparse import ArgumentParser
    from unittest import mock

    import hydra

    def launch() -> None:
        sys.argv[1:] = [*overrides, *arguments.hydra_flags]
        # One of Hydra 1.3's help texts is no string, which argparse refuses.
        with mock.patch.object(ArgumentParser, "_check_help"):
            hydra.main(str(config.SHIPPED), "config", version_base="1.3")(_sweep_job)()

    overrides = config.hydra_overrides(arguments.overrides, arguments.config_dir, arguments.is_sweep)
    if arguments.is_sweep:
        folder, overrides = config.place_sweep(overrides)
        sweep(folder, launch)
    else:
        launch()


def _sweep_job(job_config: DictConfig) -> None:
    run_job(Path(HydraConfig.get().runtime.output_dir), lambda: config.sweep_job(job_config))


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        if os.environ.get("HYDRA_FULL_ERROR"):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()

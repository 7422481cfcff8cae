"""Values that stay on Dask's workers. Each follows from files and arguments, so a lost one is computed again."""

import logging
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from operator import call
from typing import Any

from ltlearn.errors import UserError
from ltlearn.tabular.estimators.spread import Spread

_LOCAL_SETTINGS = {
    "distributed.scheduler.worker-saturation": 1.0,  # read no partition ahead
    "distributed.worker.memory.pause": False,  # a paused worker with nothing left to spill would wait for ever
    "distributed.worker.profile.enabled": False,
}


class OnWorkers(Spread):
    def __init__(self, client: Any, values: Iterable[Any]) -> None:
        super().__init__(values)
        self.client = client

    def map(self, function: Callable[..., Any], *others: Iterable[Any], **shared: Any) -> OnWorkers:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # what is scattered instead dies with its worker
            # A task of its own: `map` keys a large keyword by its name, so two calls would share one value.
            bound = [self.client.submit(partial(partial, function, **shared), pure=False)] * len(self.values)
            return OnWorkers(self.client, self.client.map(call, bound, self.values, *map(list, others), pure=False))

    def gather(self) -> list[Any]:
        return self.client.gather(self.values)


@contextmanager
def connected(scheduler: str | None, workers: int | None, memory_limit: str) -> Iterator[Any]:
    """A client of that scheduler, or of workers that are started here and listen only on loopback."""
    try:
        import dask
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError as error:
        raise UserError("dataset=partitioned needs Dask: pip install 'ltlearn[dask]'.") from error
    with ExitStack() as stack:
        try:
            cluster = scheduler
            if cluster is None:
                stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
                local = LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    memory_limit=memory_limit,
                    local_directory=stack.enter_context(tempfile.TemporaryDirectory()),
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL,
                )
                cluster = stack.enter_context(local)
            client = stack.enter_context(Client(cluster, set_as_default=False, timeout=10))
        except (OSError, ValueError) as error:
            raise UserError(f"Dask did not start: {error}. Check dataset.scheduler and memory_limit.") from error
        try:
            yield client
        except KilledWorker as error:
            raise UserError(
                "Dask's workers keep dying, most likely for lack of memory. Raise dataset.memory_limit, use fewer "
                "dataset.workers, or write the Parquet files in smaller row groups."
            ) from error

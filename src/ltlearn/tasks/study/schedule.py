"""A study's runs, one after another or several at once. One's failure does not cost the others."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from ltlearn.config import Request
from ltlearn.errors import UserError
from ltlearn.tasks.processes import POLL_SECONDS, Child, children
from ltlearn.tasks.train import train


class Task(NamedTuple):
    label: str
    request: Callable[[], Request]
    makes: Collection[str]  # its run and its stages
    needs: Collection[str]  # its bases and its stages


class Outcome(NamedTuple):
    task: Task
    seconds: float
    error: UserError | None


def in_turn(tasks: Sequence[Task]) -> Iterator[Outcome]:
    for task in tasks:
        started, error = time.monotonic(), None
        try:
            train(task.request())
        except UserError as failure:
            error = failure
        yield Outcome(task, time.monotonic() - started, error)


def at_once(tasks: Sequence[Task], count: int) -> Iterator[Outcome]:
    """A task waits for the first one that makes what it needs, so that a shared stage is trained once."""
    makers = {key: number for number, task in reversed(list(enumerate(tasks))) for key in task.makes}
    waiting = {number: {makers.get(key, number) for key in task.needs} - {number} for number, task in enumerate(tasks)}
    running: dict[int, tuple[Child, ExitStack, float]] = {}
    with children() as stack:
        while waiting or running:
            ready = [number for number, awaited in waiting.items() if not awaited & (waiting.keys() | running.keys())]
            for number in ready[: count - len(running)]:
                own = stack.enter_context(ExitStack())
                running[number] = Child(own, tasks[number].request().command, count, True, {}), own, time.monotonic()
                del waiting[number]
            time.sleep(POLL_SECONDS)
            for number in [number for number, (child, *_) in running.items() if child.process.poll() is not None]:
                (child, own, started), error = running.pop(number), None
                with own:
                    try:
                        child.check("Its process")
                    except UserError as failure:
                        error = failure
                yield Outcome(tasks[number], time.monotonic() - started, error)

"""Decoding in the background. Threads are enough, since Pillow releases the interpreter while it works."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

MAX_DEFAULT_WORKERS = 16


def default_workers() -> int:
    return min(os.process_cpu_count() or 1, MAX_DEFAULT_WORKERS)


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None, ahead: int = 128
) -> Iterator[Result]:
    """Like `map`, with at most `ahead` results waiting, so that memory does not grow with the items."""
    if workers == 0:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers or default_workers(), "ltlearn-decode")
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

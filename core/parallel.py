"""Threads for work that releases the interpreter lock: reading, hashing and decoding."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

# Each worker may hold a whole mammogram in memory.
WORKERS = min(os.cpu_count() or 1, 8)


def in_order[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item], threads: int | None = None
) -> Generator[Outcome]:
    """Like `map`, on threads, and never more than a few items ahead of the reader."""
    threads = threads or WORKERS
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def chunks[Item](items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))

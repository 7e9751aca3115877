"""The long stages of an evaluation run on all cores; engines release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Progress(Protocol):
    def __call__(self, items: Iterable[T], description: str, total: int, /) -> Iterable[T]: ...


@dataclass(frozen=True)
class Workers:
    """`jobs` threads, or one per core. `progress` wraps each stage's results as they arrive."""

    jobs: int | None = None
    progress: Progress | None = None

    def map(self, work: Callable[[T], R], tasks: Sequence[T], description: str) -> Iterator[R]:
        pool = ThreadPoolExecutor(self.jobs or os.cpu_count())
        try:
            results = pool.map(work, tasks)
            yield from self.progress(results, description, len(tasks)) if self.progress else results
        finally:
            pool.shutdown(cancel_futures=True)

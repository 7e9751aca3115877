"""One thread for each core. Pictures are decoded only here, which bounds the memory that they take."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from biokeep.turns import turns

P = ParamSpec("P")
T = TypeVar("T")


class Cores:
    """A caller steps aside while it waits for its results."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="engine")

    def run(self, work: Callable[P, T], /, *arguments: P.args, **options: P.kwargs) -> T:
        future = self._threads.submit(work, *arguments, **options)
        with turns.aside():
            return future.result()

    def map(self, work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        results = self._threads.map(work, *arguments)
        with turns.aside():
            return list(results)

    def close(self) -> None:
        self._threads.shutdown()

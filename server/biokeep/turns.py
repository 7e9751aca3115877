"""Lets one request at a time run Python.

Threads that compete for the interpreter pass it on at every query and socket call, which doubles what each
request costs. A turn is only a courtesy: it guards nothing, and whoever overstays loses it.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE_S = 0.003


class Turns:
    def __init__(self, patience_s: float = PATIENCE_S) -> None:
        self._patience_s = patience_s
        self._changing = threading.Lock()
        self._line: dict[int, threading.Lock] = {}
        self._holder: int | None = None
        self._since = 0.0

    def take(self) -> None:
        """Waits no longer than the patience for each thread ahead."""
        me, called = threading.get_ident(), threading.Lock()
        called.acquire()
        with self._changing:
            self._line[me] = called
            if self._holder is None or time.monotonic() - self._since > self._patience_s:
                self._pass_to(next(iter(self._line)))
            ahead = len(self._line)
        if not called.acquire(timeout=ahead * self._patience_s):
            with self._changing:
                if me in self._line:
                    self._pass_to(me)

    def give_up(self) -> bool:
        """False if this thread has no turn, or has lost it."""
        with self._changing:
            if had_turn := self._holder == threading.get_ident():
                self._pass_to(next(iter(self._line), None))
            return had_turn

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Let the others go on while this thread waits for something else."""
        had_turn = self.give_up()
        try:
            yield
        finally:
            if had_turn:
                self.take()

    def _pass_to(self, thread: int | None) -> None:
        self._holder, self._since = thread, time.monotonic()
        if thread is not None:
            self._line.pop(thread).release()


# There is one interpreter to share.
turns = Turns()

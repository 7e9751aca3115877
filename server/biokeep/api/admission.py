"""Turns work away when too much is in hand, so that what is accepted is answered soon."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from biokeep.errors import UnavailableError

DEFAULT_QUEUE = 64
MAX_BYTES_IN_HAND = 256 << 20


class Admission:
    def __init__(self, max_requests: int) -> None:
        self._max_requests = max_requests
        self._lock = threading.Lock()
        self.requests = 0
        self._bytes = 0

    @contextmanager
    def of(self, body_bytes: int) -> Iterator[None]:
        with self._lock:
            if self.requests >= self._max_requests or self._bytes + body_bytes > MAX_BYTES_IN_HAND:
                raise UnavailableError("overloaded", "too many requests are waiting; nothing was done")
            self.requests += 1
            self._bytes += body_bytes
        try:
            yield
        finally:
            with self._lock:
                self.requests -= 1
                self._bytes -= body_bytes

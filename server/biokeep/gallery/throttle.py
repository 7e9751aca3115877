"""Slows down guessing: each failure fills a bucket that drains at a steady rate."""

import math
import threading
import time
from collections.abc import Callable, Hashable

from biokeep.errors import ThrottledError


def too_many_failures(wait_s: int) -> ThrottledError:
    detail = f"this key has failed too often; wait {wait_s} s"
    return ThrottledError("too_many_failures", detail, retry_after=wait_s)


class Throttle:
    def __init__(self, burst: int, drain_s: float, now: Callable[[], float] = time.monotonic) -> None:
        self._burst, self._drain_s, self._now = burst, drain_s, now
        self._empty_at: dict[Hashable, float] = {}
        self._lock = threading.Lock()

    def settle(self, bucket: Hashable, *, failed: bool) -> int:
        """Count an attempt that has been scored. Returns 0, or the seconds to wait if it is refused.

        Asked after scoring and under one lock, so that parallel attempts cannot overrun the burst.
        """
        with self._lock:
            now = self._now()
            backlog_s = max(self._empty_at.get(bucket, now) - now, 0)
            wait_s = backlog_s - (self._burst - 1) * self._drain_s
            if wait_s > 0:
                return math.ceil(wait_s)
            if failed:
                self._empty_at[bucket] = now + backlog_s + self._drain_s
            else:
                self._empty_at.pop(bucket, None)
            return 0

    def forget_drained(self) -> None:
        with self._lock:
            now = self._now()
            self._empty_at = {bucket: at for bucket, at in self._empty_at.items() if at > now}

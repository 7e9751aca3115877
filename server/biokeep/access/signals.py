"""What requests tell this process's outputs and streams. It only saves time: the outbox is the truth."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# From a decision's commit until its event has reached a link.
_HANDOVER_S = 0.02


class Bell:
    """Wakes followers at once. Those of other processes find the event when they next poll."""

    def __init__(self) -> None:
        self.rings = 0
        self._changed = threading.Condition()

    def ring(self) -> None:
        with self._changed:
            self.rings += 1
            self._changed.notify_all()

    def wait(self, heard: int, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.rings != heard, seconds)


class Deciding:
    """The doors for which an event is about to come."""

    def __init__(self) -> None:
        self._doors: list[str] = []
        self._until: dict[str, float] = {}
        self._last_until = 0.0

    def __contains__(self, door: str) -> bool:
        return door in self._doors or time.monotonic() < self._until.get(door, 0)

    def await_lull(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (self._doors or time.monotonic() < self._last_until) and time.monotonic() < deadline:
            time.sleep(_HANDOVER_S)

    @contextmanager
    def at(self, door: str) -> Iterator[None]:
        self._doors.append(door)
        try:
            yield
        finally:
            self._until[door] = self._last_until = time.monotonic() + _HANDOVER_S
            self._doors.remove(door)


bell, deciding = Bell(), Deciding()

"""What a courier needs of a connection."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from biokeep.access.event import Event
from biokeep.gallery.cards import Card

READY = "ready"


@dataclass(frozen=True)
class Parcel:
    """`deadline` is on the monotonic clock."""

    event: Event
    card: Card | None = field(repr=False)
    deadline: float

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError("timed out")
        return left


class LinkError(Exception):
    """Nothing was delivered. The message is for the delivery log."""


class UnconfirmedError(LinkError):
    """It may have arrived, and the receiver could not tell a second copy from a new event."""


class GoneError(LinkError):
    """The receiver wants no more."""


class Link(ABC):
    """Threads may share it. Making one neither waits nor fails: `status` tells what is wrong."""

    status = READY

    @abstractmethod
    def send(self, parcel: Parcel) -> None:
        """Deliver by the deadline, or raise LinkError or OSError and leave nothing queued to arrive later."""

    def show_doors(self, doors: dict[int, str]) -> None:  # noqa: B027
        """Learn which doors the output serves now, by id."""

    def close(self) -> None:  # noqa: B027
        """Let go of the connection."""


def cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__

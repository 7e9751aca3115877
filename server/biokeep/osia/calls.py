"""What every operation is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from biokeep.gallery.callers import Caller
from biokeep.gallery.policy import Gallery
from biokeep.gallery.service import Service, gallery_in
from biokeep.gallery.values import ALL
from biokeep.osia.addresses import AllowList
from biokeep.store import galleries
from biokeep.store.osia_tasks import Mention
from biokeep.store.session import Session


@dataclass(frozen=True)
class Call:
    service: Service
    caller: Caller
    allowed: AllowList

    def galleries(self, session: Session, name: str = ALL) -> list[Gallery]:
        """`ALL` means those that the caller reaches."""
        names = filter(self.caller.reaches, galleries.names(session).values()) if name == ALL else [name]
        return [gallery_in(session, self.caller, each) for each in names]


@dataclass(frozen=True)
class Result:
    """`body` is JSON, or None for a plain success. If it is kept, erasing any of `mentions` erases it."""

    body: Any = field(default=None, repr=False)
    mentions: Sequence[Mention] = ()
    match: bool | None = None
    """Set by the operations that decide."""

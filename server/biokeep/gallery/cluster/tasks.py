"""What runs on a worker. It opens the store by the worker's own settings."""

import threading
from functools import cache

from biokeep import settings
from biokeep.engine import Modality
from biokeep.gallery import bases
from biokeep.gallery.bulk import pairs
from biokeep.gallery.indexes import Indexes
from biokeep.gallery.policy import Gallery
from biokeep.store.database import SERVER_NAME, Database
from biokeep.store.feed import Part
from biokeep.store.keyring import Keyring
from biokeep.store.store import Store

PROBE_PLACE = b"cluster probe"
# Dask moves small results to where there is a free thread. A shard must stay where it is loaded.
_CLAIMED_BYTES = 1 << 34
_opening = threading.Lock()


@cache
def _open_store() -> Store:
    opened = Store(Database(settings.database_url(), SERVER_NAME), Keyring(settings.keys_folder()))
    bases.unlock(opened)
    return opened


def store() -> Store:
    with _opening:
        return _open_store()


class Shard:
    """A part of a gallery's index. Copied anywhere, it arrives empty, and loads itself from SQL."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._indexes: Indexes | None = None

    @property
    def indexes(self) -> Indexes:
        self._indexes = self._indexes or Indexes(store(), self._part)
        return self._indexes

    def __reduce__(self) -> tuple[object, ...]:
        return Shard, (self._part,)

    def __sizeof__(self) -> int:
        return _CLAIMED_BYTES


def load(part: Part, gallery: Gallery, modality: Modality) -> Shard:
    shard = Shard(part)
    shard.indexes.current(gallery, modality)
    gallery.engine(modality).warm()
    return shard


def search(
    shard: Shard, gallery: Gallery, modality: Modality, sealed: bytes | None, k: int
) -> tuple[int, list[tuple[int, float]]]:
    """The shard's size at the gallery's revision, and its best `k`. Without a probe it only catches up."""
    index = shard.indexes.current(gallery, modality)
    if sealed is None:
        return len(index), []
    probe = gallery.engine(modality).loads(store().keys.documents.open(sealed, PROBE_PLACE))
    return len(index), index.search(probe, k)


def matching_pairs(part: Part, gallery: Gallery, modality: Modality, threshold: float) -> pairs.Pairs:
    found: pairs.Pairs = {}
    for _ in pairs.collect(store(), gallery, modality, threshold, found, part):
        pass
    return found

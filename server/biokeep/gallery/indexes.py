"""Search indexes: caches of what SQL holds, brought up to date before each use."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from biokeep.engine import Index, Modality
from biokeep.gallery.bulk import pairs
from biokeep.gallery.policy import Gallery
from biokeep.store import feed
from biokeep.store.store import Store


@dataclass
class _Cached:
    index: Index[Any] | None = None
    revision: int = -1
    updating: threading.Lock = field(default_factory=threading.Lock)


class Searchable(Protocol):
    def search(self, template: Any, k: int) -> list[tuple[int, float]]: ...
    def __len__(self) -> int: ...


class Indexes:
    """Those of this process: of whole galleries, or of one `part` of each."""

    def __init__(self, store: Store, part: feed.Part | None = None) -> None:
        self._store, self._part = store, part
        self._cached: dict[tuple[int, str], Any] = {}

    def close(self) -> None:
        self._cached.clear()

    def collect_pairs(
        self, gallery: Gallery, modality: Modality, threshold: float, found: pairs.Pairs
    ) -> Iterator[float]:
        return pairs.collect(self._store, gallery, modality, threshold, found)

    def current(self, gallery: Gallery, modality: Modality) -> Searchable:
        """The index, holding at least every change up to `gallery.revision`."""
        place = (gallery.id, gallery.tag(modality))
        cached: _Cached = self._cached.get(place) or self._cached.setdefault(place, _Cached())
        if cached.revision < gallery.revision:
            with cached.updating:
                if cached.revision < gallery.revision:
                    self._update(cached, gallery, modality)
        assert cached.index is not None
        return cached.index

    def refresh(self, gallery: Gallery) -> None:
        """Bring up to date those of the gallery's indexes that are loaded."""
        for modality in Modality:
            cached = self._cached.get((gallery.id, gallery.tag(modality)))
            if cached and cached.index is not None:
                self.current(gallery, modality)

    def drop(self, gallery_id: int) -> None:
        for place in self.places():
            if place[0] == gallery_id:
                self._cached.pop(place, None)

    def keep_only(self, galleries: list[Gallery], known_before: set[tuple[int, str]]) -> None:
        """Drop the indexes of erased galleries and replaced engines."""
        wanted = {(gallery.id, gallery.tag(modality)) for gallery in galleries for modality in Modality}
        for place in known_before - wanted:
            self._cached.pop(place, None)

    def places(self) -> set[tuple[int, str]]:
        return set(self._cached)

    def templates(self) -> int:
        return sum(len(cached.index) for cached in list(self._cached.values()) if cached.index is not None)

    def _update(self, cached: _Cached, gallery: Gallery, modality: Modality) -> None:
        index = gallery.engine(modality).index() if cached.index is None else cached.index
        with self._store.read() as session:
            if cached.index is None:
                batches = feed.everything(session, gallery.id, gallery.tag(modality), self._part)
            else:
                changed = feed.changed(session, gallery.id, cached.revision, gallery.revision)
                for key in changed:
                    index.remove(key)
                batches = feed.among(session, gallery.id, gallery.tag(modality), changed, self._part)
            for keys, dumped in batches:
                if keys:
                    index.add_dumped(keys, dumped)
        cached.index, cached.revision = index, gallery.revision

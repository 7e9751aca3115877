"""Finding the other subjects that a sample matches."""

from collections.abc import Sequence
from typing import Any

from biokeep.engine import Index, Modality
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe
from biokeep.gallery.service import Service
from biokeep.store import feed, samples, subjects
from biokeep.store.session import Transaction
from biokeep.store.subjects import Subject

_NAMED = 5


class RecentTemplates:
    """Those that were stored after `gallery` was read, which a search at that revision may have missed."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._revision = gallery, gallery.revision
        self._indexes: dict[Modality, Index[Any]] = {}
        self._keys: set[int] = set()

    def catch_up(self, transaction: Transaction, revision: int) -> None:
        """Includes what this transaction has stored so far."""
        gallery = self._gallery
        changed = transaction.changed(gallery.id) - self._keys
        if revision > self._revision:
            changed |= feed.changed(transaction, gallery.id, self._revision, revision) - self._keys
        for modality in Modality:
            for keys, dumped in feed.among(transaction, gallery.id, gallery.tag(modality), changed):
                if keys:
                    if modality not in self._indexes:
                        self._indexes[modality] = gallery.engine(modality).index()
                    self._indexes[modality].add_dumped(keys, dumped)
        self._revision, self._keys = revision, self._keys | changed

    @property
    def count(self) -> int:
        return sum(map(len, self._indexes.values()))

    def search(self, probe: Probe, k: int) -> list[tuple[int, float]]:
        index = self._indexes.get(probe.sample.modality)
        return [] if index is None else index.search(probe.at_any_position, k)


class DuplicateSearch:
    """Searches when it is made, without the write lock; `finish` covers what was enrolled since.

    Fingers are compared whatever their positions, so that a wrong label hides nothing.
    """

    def __init__(
        self,
        service: Service,
        gallery: Gallery,
        probes: Sequence[Probe],
        own_templates: int,
        recent: RecentTemplates,
    ) -> None:
        self._probes, self._recent = probes, recent
        self._wanted = own_templates + _NAMED
        self._sizes: dict[Modality, int] = {}
        self._hits = []
        for probe in probes:
            index = service.indexes.current(gallery, probe.sample.modality)
            self._hits.append(index.search(probe.at_any_position, self._wanted))
            self._sizes[probe.sample.modality] = len(index)

    def finish(
        self, transaction: Transaction, now: Gallery, own_id: int | None
    ) -> list[tuple[Subject, float]]:
        """Each other subject that matches, with their best score, best first."""
        self._recent.catch_up(transaction, now.revision)
        hits = []
        for probe, early in zip(self._probes, self._hits, strict=True):
            chances = max(self._sizes[probe.sample.modality] + self._recent.count, 1) * len(self._probes)
            threshold = now.identify_threshold([probe.sample.modality], chances)
            hits += [hit for hit in early + self._recent.search(probe, self._wanted) if hit[1] >= threshold]
        owner_of = samples.owners_of(transaction, {key for key, _ in hits})
        owners = subjects.by_ids(transaction, {owner for owner in owner_of.values() if owner != own_id})
        found: dict[int, tuple[Subject, float]] = {}
        for key, score in sorted(hits, key=lambda hit: -hit[1]):
            if owner := owners.get(owner_of.get(key, 0)):
                found.setdefault(owner.id, (owner, score))
        return list(found.values())

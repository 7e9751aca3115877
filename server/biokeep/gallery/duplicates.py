"""Finding the other subjects that a sample matches."""

from collections.abc import Sequence

from biokeep.engine import Modality
from biokeep.gallery.policy import Gallery
from biokeep.gallery.probes import Probe, modalities_of
from biokeep.gallery.service import Service
from biokeep.store import feed, samples, subjects
from biokeep.store.session import Session

_NAMED = 5


class DuplicateSearch:
    """Searches when it is made, without the write lock; `finish` covers what was enrolled since.

    Fingers are compared whatever their positions, so that a wrong label hides nothing.
    """

    def __init__(
        self, service: Service, gallery: Gallery, probes: Sequence[Probe], own_templates: int
    ) -> None:
        self._gallery, self._probes = gallery, probes
        self._thresholds: dict[Modality, float] = {}
        self._hits: list[tuple[int, float]] = []
        for probe in probes:
            modality = probe.sample.modality
            index = service.indexes.current(gallery, modality)
            threshold = gallery.identify_threshold([modality], max(len(index), 1) * len(probes))
            found = index.search(probe.at_any_position, own_templates + _NAMED)
            self._hits += [(key, score) for key, score in found if score >= threshold]
            self._thresholds[modality] = threshold

    def finish(self, session: Session, revision: int, own_id: int | None) -> dict[str, float]:
        """The best score of each other subject that matches, by name."""
        hits = self._hits + self._late_hits(session, revision)
        owner_of = samples.owners_of(session, {key for key, _ in hits})
        owners = subjects.by_ids(session, {owner for owner in owner_of.values() if owner != own_id})
        found: dict[str, float] = {}
        for key, score in sorted(hits, key=lambda hit: -hit[1]):
            if owner := owners.get(owner_of.get(key, 0)):
                found.setdefault(owner.name, score)
        return found

    def _late_hits(self, session: Session, revision: int) -> list[tuple[int, float]]:
        gallery = self._gallery
        if revision == gallery.revision:
            return []
        changed, hits = feed.changed(session, gallery.id, gallery.revision, revision), []
        for modality in modalities_of(self._probes):
            late = gallery.engine(modality).index()
            for keys, dumped in feed.among(session, gallery.id, gallery.tag(modality), changed):
                if keys:
                    late.add_dumped(keys, dumped)
            for probe in self._probes:
                if probe.sample.modality is modality:
                    found = late.search(probe.at_any_position, len(late) or 1)
                    hits += [(key, score) for key, score in found if score >= self._thresholds[modality]]
        return hits

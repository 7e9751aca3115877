"""Checking a whole gallery for people who are enrolled under two ids."""

from collections.abc import Generator

from biokeep.engine import Modality
from biokeep.gallery.bulk import pairs
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service
from biokeep.store import reviews, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.session import Transaction


class Dedup:
    """Queues each pair for review, and lists in `found` those that have not been dismissed before."""

    def __init__(self, service: Service, caller: Caller, gallery_name: str) -> None:
        self._service, self._caller = service, caller
        gallery = self.gallery = service.gallery(caller, gallery_name)
        with service.store.read() as session:
            self._sizes = {
                each: samples.count_templates(session, gallery.id, gallery.tag(each)) for each in Modality
            }
        self._pairs: pairs.Pairs = {}
        self.found: list[tuple[str, str, float]] = []
        self.total, self.done, self.complete = sum(self._sizes.values()), 0, False

    def run(self) -> Generator[None, None, None]:
        """Yields as `done`, a number of templates, rises. `complete` stays false if it stops at MAX_PAIRS."""
        for modality, size in self._sizes.items():
            before, threshold = self.done, self.gallery.identify_threshold([modality], size)
            for share in self._service.indexes.collect_pairs(self.gallery, modality, threshold, self._pairs):
                self.done = before + int(share * size)
                yield
            self.done = before + size
        self.complete = len(self._pairs) < pairs.MAX_PAIRS
        sum(self._service.store.in_batches(self._queue_some))
        self.found.sort(key=lambda pair: -pair[2])
        self._service.log(self._caller, Action.GALLERY_DEDUP, self.gallery.id, pairs=len(self.found))

    def _queue_some(self, transaction: Transaction, size: int) -> int:
        batch = [self._pairs.popitem() for _ in range(min(size, len(self._pairs)))]
        owners = subjects.by_ids(transaction, {each for pair, _ in batch for each in pair})
        for (first, second), score in batch:
            if {first, second} <= owners.keys() and reviews.raise_pair(
                transaction, self.gallery.id, first, second, score
            ):
                self.found.append((owners[first].name, owners[second].name, score))
        return len(batch)

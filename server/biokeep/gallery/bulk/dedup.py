"""Checking a whole gallery for people who are enrolled under two ids."""

import os
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

from biokeep.engine import Modality
from biokeep.gallery.callers import Caller
from biokeep.gallery.service import Service
from biokeep.store import feed, reviews, samples, subjects
from biokeep.store.audit import Action
from biokeep.store.session import Transaction

MAX_PAIRS = 10_000


class Dedup:
    """Queues each pair for review, and lists in `found` those that have not been dismissed before.

    It stops at MAX_PAIRS, and `done` then stays below `total`.
    """

    def __init__(self, service: Service, caller: Caller, gallery_name: str) -> None:
        self._service, self._caller = service, caller
        self.gallery = service.gallery(caller, gallery_name)
        self._owners: dict[Modality, list[int]] = {}
        self._dumped: dict[Modality, list[bytes]] = {}
        self._pairs: dict[tuple[int, int], float] = {}
        self.found: list[tuple[str, str, float]] = []
        self.total, self.done = 0, 0

    def load(self) -> Iterator[None]:
        for modality in Modality:
            tag = self.gallery.tag(modality)
            owners, dumped = self._owners.setdefault(modality, []), self._dumped.setdefault(modality, [])
            with self._service.store.read() as session:
                for keys, templates in feed.everything(session, self.gallery.id, tag):
                    owner_of = samples.owners_of(session, keys)
                    owners += [owner_of.get(key, 0) for key in keys]
                    dumped += templates
                    self.total += len(keys)
                    yield

    def run(self) -> Generator[None, None, None]:
        """Yields for each template."""
        threads = ThreadPoolExecutor(os.cpu_count())
        try:
            for modality, dumped in self._dumped.items():
                owners, threshold = (
                    self._owners[modality],
                    self.gallery.identify_threshold([modality], len(dumped)),
                )
                matches = (
                    self.gallery.engine(modality).matching_pairs(dumped, threshold, threads) if dumped else ()
                )
                for owner, earlier in zip(owners, matches, strict=True):
                    if len(self._pairs) >= MAX_PAIRS:
                        break
                    for place, score in earlier:
                        if owners[place] != owner:
                            pair = min(owner, owners[place]), max(owner, owners[place])
                            self._pairs[pair] = max(score, self._pairs.get(pair, 0))
                    self.done += 1
                    yield
        finally:
            threads.shutdown(cancel_futures=True)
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

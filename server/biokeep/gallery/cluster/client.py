"""A server's side of the cluster: it scatters a probe to the shards, and merges their answers."""

import heapq
import os
import threading
from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, combinations
from typing import Any

from distributed import Client, Future

from biokeep.engine import Modality
from biokeep.errors import BiokeepError, UnavailableError
from biokeep.gallery.bulk import pairs
from biokeep.gallery.cluster import tasks
from biokeep.gallery.cluster.security import security
from biokeep.gallery.indexes import Indexes, Searchable
from biokeep.gallery.policy import Gallery
from biokeep.store.feed import Part
from biokeep.store.store import Store

WAIT_S = 10
_CONNECT_S = 3


class ClusterIndexes(Indexes):
    """Each shard is a Dask future, so Dask places it, and loads it again when its worker is lost."""

    def __init__(self, store: Store, address: str, shards: int) -> None:
        super().__init__(store)
        self._address, self._security, self._count = address, security(address), shards
        self._client: Client | None = None
        self._lock = threading.Lock()

    def current(self, gallery: Gallery, modality: Modality) -> Searchable:
        return _Scattered(self, gallery, modality)

    def refresh(self, gallery: Gallery) -> None:
        for modality in Modality:
            if (gallery.id, gallery.tag(modality)) in self._cached:
                self.scatter(gallery, modality, None, 0)

    def templates(self) -> int:
        return 0

    def close(self) -> None:
        if self._client:
            self._client.close()

    def scatter(
        self, gallery: Gallery, modality: Modality, template: Any, k: int
    ) -> list[tuple[int, list[tuple[int, float]]]]:
        """Every shard's answer, or an error: never a part of them."""
        # Sealed, so that the scheduler never sees a template.
        dumped = None if template is None else gallery.engine(modality).dumps(template)
        sealed = dumped and self._store.keys.documents.seal(dumped, tasks.PROBE_PLACE)
        with self._connected(gallery, modality) as client:
            shards, name = self._shards(client, gallery, modality), f"search-{os.urandom(8).hex()}"
            asked = {"gallery": gallery, "modality": modality, "sealed": sealed, "k": k}
            searches = client.map(tasks.search, shards, key=[(name, n) for n in range(len(shards))], **asked)
            return list(
                client.sync(lambda: client.gather(searches, asynchronous=True), callback_timeout=WAIT_S)
            )

    def collect_pairs(
        self, gallery: Gallery, modality: Modality, threshold: float, found: pairs.Pairs
    ) -> Iterator[float]:
        """One task for each two shards, so that no worker holds more than that."""
        numbers: list[tuple[int, ...]] = list(combinations(range(self._count), 2)) or [(0,)]
        with self._connected(gallery, modality) as client:
            asked = {"gallery": gallery, "modality": modality, "threshold": threshold}
            running = client.map(
                tasks.matching_pairs, [Part(each, self._count) for each in numbers], pure=False, **asked
            )
            for done, task in enumerate(running):
                while not task.done():
                    yield done / len(running)
                    with suppress(TimeoutError):
                        task.exception(timeout=1)
                    if not task.done() and not client.nthreads():
                        raise TimeoutError
                found |= {pair: max(score, found.get(pair, 0)) for pair, score in task.result().items()}

    def _shards(self, client: Client, gallery: Gallery, modality: Modality) -> list[Future]:
        place = (gallery.id, gallery.tag(modality))
        with self._lock:
            if place not in self._cached:
                # Servers that use the same names share the same shards.
                names = [(f"shard-{gallery.id}-{place[1]}-of-{self._count}", n) for n in range(self._count)]
                parts = [Part((n,), self._count) for n in range(self._count)]
                self._cached[place] = client.map(
                    tasks.load, parts, key=names, gallery=gallery, modality=modality
                )
            return list(self._cached[place])

    @contextmanager
    def _connected(self, gallery: Gallery, modality: Modality) -> Iterator[Client]:
        try:
            with self._lock:
                if self._client is None or self._client.status == "closed":
                    self._cached.clear()
                    self._client = Client(
                        self._address, security=self._security, timeout=_CONNECT_S, set_as_default=False
                    )
            yield self._client
        except TimeoutError:
            raise UnavailableError(
                "cluster_unavailable", "a shard is loading, or there is no worker for it"
            ) from None
        except (Exception, CancelledError) as error:
            # Dask remembers a failure for as long as its future is held.
            self._cached.pop((gallery.id, gallery.tag(modality)), None)
            cause = str(error) if isinstance(error, BiokeepError) else type(error).__name__
            raise UnavailableError("cluster_unavailable", f"the cluster failed: {cause}") from None


class _Scattered:
    def __init__(self, cluster: ClusterIndexes, gallery: Gallery, modality: Modality) -> None:
        self._cluster, self._gallery, self._modality = cluster, gallery, modality
        self._size: int | None = None

    def search(self, template: Any, k: int) -> list[tuple[int, float]]:
        sizes, hits = zip(*self._cluster.scatter(self._gallery, self._modality, template, k), strict=True)
        self._size = sum(sizes)
        return heapq.nlargest(k, chain(*hits), key=lambda hit: (hit[1], -hit[0]))

    def __len__(self) -> int:
        if self._size is None:
            self.search(None, 0)
        return self._size or 0

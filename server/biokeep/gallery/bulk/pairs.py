"""The pairs of subjects whose templates match, in a gallery or a part of one."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from biokeep.engine import Modality
from biokeep.gallery.policy import Gallery
from biokeep.store import feed, samples
from biokeep.store.store import Store

# Subjects' rows, the earlier first, and their best score.
Pairs = dict[tuple[int, int], float]

MAX_PAIRS = 10_000


def collect(
    store: Store,
    gallery: Gallery,
    modality: Modality,
    threshold: float,
    found: Pairs,
    part: feed.Part | None = None,
) -> Iterator[float]:
    """Adds to `found` until it has MAX_PAIRS, yielding the share of the templates that are done."""
    owners: list[int] = []
    dumped: list[bytes] = []
    with store.read() as session:
        for keys, templates in feed.everything(session, gallery.id, gallery.tag(modality), part):
            owner_of = samples.owners_of(session, keys)
            owners += [owner_of.get(key, 0) for key in keys]
            dumped += templates
            yield 0
    threads = ThreadPoolExecutor(os.cpu_count())
    try:
        matches = gallery.engine(modality).matching_pairs(dumped, threshold, threads) if dumped else ()
        for done, (owner, earlier) in enumerate(zip(owners, matches, strict=True)):
            if len(found) >= MAX_PAIRS:
                return
            for place, score in earlier:
                if owners[place] != owner:
                    pair = min(owner, owners[place]), max(owner, owners[place])
                    found[pair] = max(score, found.get(pair, 0))
            yield done / len(owners)
    finally:
        threads.shutdown(cancel_futures=True)

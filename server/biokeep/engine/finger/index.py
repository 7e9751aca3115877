"""Finger templates in memory, searched by a cascade of ever more careful comparisons."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from biokeep.engine.base import Index
from biokeep.engine.calibration import Calibration
from biokeep.engine.finger import matching
from biokeep.engine.finger.arrays import Array
from biokeep.engine.finger.template import RECORD, Template, records_from

PAGE = 1024
# The share of the gallery that reaches each later stage, and the fewest templates that do.
SCREENED_SHARE, SCREENED_LEAST = 0.1, 3000
SECOND_LOOK_SHARE, SECOND_LOOK_LEAST = 0.02, 400
FULL_SHARE, FULL_LEAST = 0.003, 100


class FingerIndex(Index[Template]):
    """Records lie in pages that never move, so the first stage can read them while others write.

    It only nominates slots. They are copied under the lock, with their keys, before any score is given.
    """

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._lock = threading.Lock()
        self._pages: list[Array] = []
        self._keys: list[int] = []
        self._slots: dict[int, int] = {}
        self._free: list[int] = []

    def __len__(self) -> int:
        return len(self._slots)

    def add(self, key: int, template: Template) -> None:
        self._insert([key], template.record)

    def add_dumped(self, keys: Sequence[int], dumped: Sequence[bytes]) -> None:
        self._insert(keys, records_from(b"".join(dumped), len(keys)))

    def _insert(self, keys: Sequence[int], records: Array) -> None:
        with self._lock:
            if len(set(keys)) < len(keys) or not self._slots.keys().isdisjoint(keys):
                raise ValueError("a key is already in the index")
            for key, row in zip(keys, _rows(records), strict=True):
                slot = self._free.pop() if self._free else len(self._keys)
                if slot == len(self._pages) * PAGE:
                    self._pages.append(np.zeros((PAGE, RECORD.itemsize), np.uint8))
                self._pages[slot // PAGE][slot % PAGE] = row
                self._keys[slot : slot + 1] = [key]
                self._slots[key] = slot

    def remove(self, key: int) -> None:
        with self._lock:
            slot = self._slots.pop(key, None)
            if slot is not None:
                self._pages[slot // PAGE][slot % PAGE] = 0
                self._free.append(slot)

    def search(self, template: Template, k: int) -> list[tuple[int, float]]:
        with self._lock:
            pages, used, size = list(self._pages), len(self._keys), len(self._slots)
        if k <= 0 or not size:
            return []
        per_page = math.ceil(PAGE * max(SCREENED_SHARE, max(SCREENED_LEAST, 16 * k) / size))
        likeness = np.concatenate(
            [
                matching.screen(template.record, _records(page[: used - n * PAGE]), per_page)
                for n, page in enumerate(pages)
            ]
        )
        nominated = _best(likeness, max(round(size * SECOND_LOOK_SHARE), SECOND_LOOK_LEAST, 4 * k))
        slots = nominated[likeness[nominated] >= 0].tolist()
        with self._lock:
            keys = [self._keys[slot] for slot in slots]
            rows = np.array([pages[slot // PAGE][slot % PAGE] for slot in slots], np.uint8)
        (finalists,) = np.nonzero(_records(rows)["count"])
        wanted = max(round(size * FULL_SHARE), FULL_LEAST, 2 * k)
        if len(finalists) > wanted:
            finalists = finalists[
                _best(matching.similarities(template, _records(rows), 1)[finalists], wanted)
            ]
        raw = matching.similarities(template, _records(rows[finalists]))
        return [(keys[finalists[n]], self._calibration.score(float(raw[n]))) for n in np.argsort(-raw)[:k]]


def _rows(records: Array) -> Array:
    """Records as plain bytes, which numpy copies many times faster than it copies fields."""
    return records.view(np.uint8).reshape(len(records), RECORD.itemsize)


def _records(rows: Array) -> Array:
    return rows.reshape(-1).view(RECORD)


def _best(values: Array, count: int) -> Array:
    return np.argpartition(-values, min(count, len(values)) - 1)[:count]

"""Face templates in memory: a million take 0.3 GB, and a search reads a twentieth of that."""

import math
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from biokeep.engine.base import Index
from biokeep.engine.calibration import Calibration
from biokeep.engine.face import scan
from biokeep.engine.face.scan import Slots
from biokeep.engine.face.template import Codes, FaceTemplate, TemplateFormat, Vectors, as_probes, similarities

# About this many templates are scored in full by each search, so a smaller index is searched exactly.
SHORTLIST = 4096
SHORTLIST_PER_RESULT = 32
FIRST_BLOCK, LARGEST_BLOCK = 1024, 65536

Keys = NDArray[np.int64]


class FaceIndex(Index[FaceTemplate]):
    """Templates never move, so a search can read them without the lock while others come and go."""

    def __init__(self, template_format: TemplateFormat, calibration: Calibration) -> None:
        self._format = template_format
        self._calibration = calibration
        self._blocks: list[_Block] = []
        self._count = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._count

    def add(self, key: int, template: FaceTemplate) -> None:
        self._add(np.array([key], np.int64), template.code[None])

    def add_dumped(self, keys: Sequence[int], dumped: Sequence[bytes]) -> None:
        if len(keys) != len(dumped):
            raise ValueError("every template needs one key")
        # In parts, so that no second copy of everything is held; a bad part undoes the earlier ones.
        for start in range(0, len(keys), LARGEST_BLOCK):
            part = slice(start, start + LARGEST_BLOCK)
            try:
                self._add(np.array(keys[part], np.int64), self._format.codes(dumped[part]))
            except Exception:
                for key in keys[:start]:
                    self.remove(key)
                raise

    def remove(self, key: int) -> None:
        with self._lock:
            self._count -= sum(block.erase(key) for block in self._blocks)

    def search(self, template: FaceTemplate, k: int) -> list[tuple[int, float]]:
        blocks, probe = list(self._blocks), template.code
        if k < 1 or not blocks:
            return []
        if template.vector.shape != (self._format.dimensions,):
            raise ValueError("the template was made by another engine")
        share = max(SHORTLIST, SHORTLIST_PER_RESULT * k) / max(self._count, 1)
        slots = [block.shortlist(template.vector, share) for block in blocks]
        signed = as_probes(probe)
        products = np.concatenate(
            [scan.products(signed, block.codes, some) for block, some in zip(blocks, slots, strict=True)]
        )
        best = np.argpartition(products, -k)[-k:] if k < len(products) else np.arange(len(products))
        owners = np.searchsorted(np.cumsum([len(some) for some in slots]), best, side="right")
        places = zip([blocks[n] for n in owners], np.concatenate(slots)[best].tolist(), strict=True)
        # A slot may have changed hands since it was scored, so its key and code are read together.
        with self._lock:
            held = [(block, slot) for block, slot in places if block.live[slot]]
            keys = [int(block.keys[slot]) for block, slot in held]
            codes = np.array([block.codes[slot] for block, slot in held], np.int16)
        raw = similarities(probe, codes.reshape(-1, len(probe))).tolist()
        ranked = sorted(zip(raw, keys, strict=True), key=lambda pair: (-pair[0], pair[1]))
        return [(key, self._calibration.score(similarity)) for similarity, key in ranked]

    def _add(self, keys: Keys, codes: Codes) -> None:
        if codes.shape[1] != self._format.dimensions + 1:
            raise ValueError("the template was made by another engine")
        with self._lock:
            while len(keys):
                block = next((block for block in self._blocks if block.room), None) or self._grow()
                taken = block.put(keys, codes)
                keys, codes = keys[taken:], codes[taken:]
                self._count += taken

    def _grow(self) -> "_Block":
        # Signs say most about the gallery's own average, which the full block before this one tells.
        centre = self._blocks[-1].codes[:FIRST_BLOCK, :-1].mean(axis=0) if self._blocks else None
        capacity = min(max(self._count, FIRST_BLOCK), LARGEST_BLOCK)
        self._blocks.append(_Block(capacity, self._format.dimensions, centre))
        return self._blocks[-1]


def warm_kernels() -> None:
    codes = np.zeros((1, 2), np.int16)
    block = _Block(2, 1, np.zeros(1))
    block.put(np.zeros(1, np.int64), codes)
    scan.products(codes[0], block.codes, block.shortlist(codes[0, :-1], 0.5))


class _Block:
    def __init__(self, capacity: int, dimensions: int, centre: NDArray[np.floating] | None) -> None:
        self.codes = np.zeros((capacity, dimensions + 1), np.int16)
        self.keys = np.zeros(capacity, np.int64)
        self.live = np.zeros(capacity, np.bool_)
        self.room = capacity
        self._signs = np.zeros((math.ceil(dimensions / scan.WORD_BITS), capacity), np.uint64)
        self._centred = centre is not None
        self._centre = np.zeros(dimensions, np.int16) if centre is None else centre.astype(np.int16)
        self._used = 0
        self._lowest_key, self._highest_key = math.inf, -math.inf

    def put(self, keys: Keys, codes: Codes) -> int:
        """Store as many as fit, and say how many."""
        count = min(len(keys), self.room)
        first = int(self.live.argmin())
        slots = first + np.flatnonzero(~self.live[first : max(self._used, first) + count])[:count]
        keys = keys[:count]
        scan.store(np.array(codes[:count]), slots, self._centre, self.codes, self._signs)
        self.keys[slots] = keys
        self.live[slots] = True
        self.room -= count
        self._used = max(self._used, int(slots[-1]) + 1)
        self._lowest_key = min(self._lowest_key, int(keys.min()))
        self._highest_key = max(self._highest_key, int(keys.max()))
        return count

    def erase(self, key: int) -> int:
        # Keys mostly arrive in order, so their range rules out nearly every block.
        if not self._lowest_key <= key <= self._highest_key:
            return 0
        slots = np.flatnonzero((self.keys[: self._used] == key) & self.live[: self._used])
        self.live[slots] = False
        self.codes[slots] = 0
        self._signs[:, slots] = 0
        self.room += len(slots)
        return len(slots)

    def shortlist(self, probe: Vectors, share: float) -> Slots:
        live = self.live[: self._used]
        if share >= 1 or not self._centred:
            # numpy counts first and fills later; an erasure in between would leave garbage for a slot.
            return np.flatnonzero(live.copy())
        return scan.shortlist(probe, self._centre, self._signs, live, share)

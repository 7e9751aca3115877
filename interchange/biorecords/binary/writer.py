"""From the model to bytes."""

from collections.abc import Iterable, Sequence
from operator import index
from typing import Any

from biorecords.binary.layout import Layout, Leaf
from biorecords.binary.rules import Fixed, Rule
from biorecords.errors import RecordError
from biorecords.findings import shown
from biorecords.model.base import Quirks, Record

# Output is joined once, at the end, so that a picture is copied once.
Parts = list[bytes]


def size(parts: Parts) -> int:
    return sum(map(len, parts))


class Writer:
    """A conforming writer ignores quirks, and writes a stand-in for each value the format does not allow."""

    def __init__(self, *, conform: bool = False) -> None:
        self.conform = conform

    def quirks(self, owner: object) -> Quirks:
        return {} if self.conform else getattr(owner, "quirks", {})

    def trailing(self, record: Record) -> bytes:
        return b"" if self.conform else record.trailing

    def encode(self, name: str, rule: Rule, value: Any) -> Any:
        if self.conform and not rule.allows(value):
            value = rule.nearest(value)
        try:
            return rule.encode(value)
        except KeyError:
            raise RecordError(f"{name}: this format has no code for {shown(value)}", path=name) from None

    def pack(self, layout: Layout, source: object, owner: object = None, /, **derived: Any) -> bytes:
        """Values come from `derived` or else `source`. The quirks are `owner`'s, by default `source`'s."""
        quirks = self.quirks(source if owner is None else owner)
        stored = {}
        for leaf in layout.leaves:
            name = leaf.name
            if isinstance(leaf.rule, Fixed):
                value = quirks.get(name, derived.get(name, leaf.rule.value))
            else:
                value = self.encode(
                    name, leaf.rule, derived[name] if name in derived else getattr(source, name)
                )
                if quirks and (excess := quirks.get(f"{name}_excess")):
                    value += excess
            stored[name] = _fitted(leaf, value)
        return layout.build(stored)

    def pack_list(self, layout: Layout, items: Iterable[object]) -> bytes:
        return b"".join(self.pack(layout, item) for item in items)

    def pack_shared(self, layout: Layout, samples: Sequence[object], record: Record, **derived: Any) -> bytes:
        """A general header whose values the model repeats in every representation."""
        if not samples:
            raise RecordError(f"a {record.format} record needs at least one representation")
        for leaf in layout.leaves:
            shared = leaf.name not in derived and not isinstance(leaf.rule, Fixed)
            if shared and len({getattr(sample, leaf.name) for sample in samples}) > 1:
                message = (
                    f"{leaf.name}: {record.format} has one value for all representations, and these differ"
                )
                raise RecordError(message, path=leaf.name)
        return self.pack(layout, samples[0], record, **derived)


def _fitted(leaf: Leaf, value: Any) -> int | bytes:
    if isinstance(value, bytes):
        if 8 * len(value) != leaf.bits:
            raise RecordError(
                f"{leaf.name}: expected {leaf.bits // 8} bytes, found {len(value)}", path=leaf.name
            )
        return value
    if not 0 <= value < 1 << leaf.bits:
        raise RecordError(f"{leaf.name}: expected 0..{(1 << leaf.bits) - 1}, found {value}", path=leaf.name)
    return index(value)

"""A tree of tags, lengths and values, for what has no typed attribute."""

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Node:
    """`tag` is written as in the standards, such as 0x7F61. A constructed node's `value` is its children."""

    tag: int
    value: "bytes | tuple[Node, ...]" = field(repr=False)
    # The length's size in bytes, where the source spelt it longer than it needed to.
    length_size: int = 0
    offset: int = field(default=0, compare=False, repr=False)

    @property
    def children(self) -> "tuple[Node, ...]":
        return self.value if isinstance(self.value, tuple) else ()

    @property
    def data(self) -> bytes:
        return self.value if isinstance(self.value, bytes) else b""

    def find(self, *path: int) -> "Node | None":
        """Follow the first child with each tag in turn."""
        if not path:
            return self
        child = next(self.each(path[0]), None)
        return child and child.find(*path[1:])

    def each(self, tag: int) -> "Iterator[Node]":
        return (child for child in self.children if child.tag == tag)

"""Which element of a representation's tree is which attribute of the model.

An element leaves the tree when its attribute would write it back exactly. What stays is the sample's
`other_fields`: the elements that have no attribute, and those that say more than theirs does.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from biorecords.binary.reader import Reader
from biorecords.binary.writer import Writer
from biorecords.errors import RecordError
from biorecords.findings import Severity
from biorecords.formats.iso39794.types import SEQUENCE, Coded, MalformedError, Style, Type, Value
from biorecords.model.base import defaults
from biorecords.model.images import ImageRepresentation
from biorecords.model.node import Node

_EMPTY = Node(SEQUENCE, ())


class Bound:
    """The element at `path` is the attribute in `names`, or the tuple of several."""

    def __init__(self, path: Sequence[int], type: Type, *names: str, required: bool = False) -> None:
        self.path, self.type, self.names, self.required = tuple(path), type, names, required

    def get(self, sample: Any) -> Any:
        values = tuple(getattr(sample, name) for name in self.names)
        return values if len(values) > 1 else values[0]

    def set(self, sample: Any, value: Any) -> None:
        for name, item in zip(self.names, value if len(self.names) > 1 else [value], strict=True):
            setattr(sample, name, item)

    def is_blank(self, sample: Any) -> bool:
        return all(getattr(sample, name) == defaults(sample)[name] for name in self.names)

    def encode(self, sample: Any, style: Style) -> Value | None:
        if not self.required and self.is_blank(sample):
            return None
        try:
            return self.type.encode(self.get(sample), style)
        except RecordError as error:
            raise RecordError(f"{self.names[0]}: {error}", path=self.names[0]) from None


def read_sample(
    reader: Reader, tree: Node, sample: ImageRepresentation, bindings: Sequence[Bound], extension_blocks: bool
) -> None:
    rest, writer = tree, Writer()
    for bound in bindings:
        node, name = tree.find(*bound.path), bound.names[0]
        reader.offset = (node or tree).offset
        if node is None:
            if bound.required:
                raise reader.error(name, "this required field is missing")
            continue
        if reader.report:
            reader.report.mark(name, node.offset)
        try:
            value = bound.type.decode(node)
        except MalformedError as error:
            if bound.required:
                raise reader.error(name, "expected {}, found {}".format(*error.args)) from None
            reader.note(Severity.ERROR, name, *error.args)
            continue
        bound.set(sample, value)
        if isinstance(bound.type, Coded) and not bound.type.codes.allows(value):
            reader.note(bound.type.codes.severity, name, bound.type.codes.expected, value)
        for form in (extension_blocks, not extension_blocks) if _is_regular(tree, bound.path) else ():
            if bound.encode(sample, Style(writer, form)) == node.value:
                rest = _with(rest, bound.path, None)
                if form != extension_blocks:
                    sample.quirks.setdefault("other_form", set()).add(bound.path)
                break
    sample.other_fields = None if rest == _EMPTY else rest


def write_sample(
    sample: ImageRepresentation, bindings: Sequence[Bound], writer: Writer, extension_blocks: bool
) -> Node:
    tree, quirks = sample.other_fields or _EMPTY, writer.quirks(sample)
    for bound in bindings:
        kept = tree.find(*bound.path)
        if kept and _still_holds(kept, bound, sample, writer):
            continue
        other_form = bound.path in quirks.get("other_form", ())
        content = bound.encode(sample, Style(writer, extension_blocks != other_form))
        if kept or (content is not None and bound.path not in quirks.get("absent", ())):
            tree = _with(tree, bound.path, content)
    return tree


def _still_holds(node: Node, bound: Bound, sample: ImageRepresentation, writer: Writer) -> bool:
    try:
        return bool(bound.type.decode(node) == bound.get(sample))
    except MalformedError:
        return not writer.conform and (
            bound.is_blank(sample) or bound.path in sample.quirks.get("absent", ())
        )


def _rank(node: Node) -> int:
    return node.tag & 0x1F if node.tag <= 0xFF else node.tag


def _is_regular(node: Node, path: Sequence[int]) -> bool:
    """Whether `_with` would put the element back just as it is: in order, and with the shortest lengths."""
    if not path:
        return True
    child = node.find(path[0])
    in_order = all(_rank(first) < _rank(second) for first, second in pairwise(node.children))
    return in_order and child is not None and not child.length_size and _is_regular(child, path[1:])


def _with(node: Node, path: Sequence[int], value: Value | None) -> Node:
    """The tree with the element at `path` set. None removes it, and the parents that this leaves empty."""
    children, old = list(node.children), node.find(path[0])
    new = old or Node(path[0], ())
    if len(path) > 1:
        new = _with(new, path[1:], value)
    elif value is not None:
        new = replace(new, value=value)
    is_gone = value is None and (len(path) == 1 or not new.children)
    if old:
        index = next(index for index, child in enumerate(children) if child is old)
        children[index : index + 1] = [] if is_gone else [new]
    elif not is_gone:
        children.insert(sum(_rank(child) < _rank(new) for child in children), new)
    return Node(node.tag, tuple(children), node.length_size, node.offset)

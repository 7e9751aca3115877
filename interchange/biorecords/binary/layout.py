"""A run of fixed-size fields, declared once with construct, for reading, writing and checking."""

from collections.abc import Callable
from functools import cached_property
from io import BytesIO
from typing import Any, NamedTuple

from construct import Struct, Subconstruct

from biorecords.binary.rules import Fixed, Rule

_PLAIN = Rule()
_NO_CONTEXT = {"_params": None}


class Field(Subconstruct):  # type: ignore[misc]
    """A construct with a rule."""

    def __init__(self, subcon: Any, rule: Rule) -> None:
        super().__init__(subcon)
        self.rule = rule


class Bits(Subconstruct):  # type: ignore[misc]
    """A word of bit fields, highest first, each a width or a width and a rule.

    construct cannot compile its own BitStruct, which is a hundred times slower than shifting.
    """

    def __init__(self, subcon: Any, **parts: int | tuple[int, Rule]) -> None:
        super().__init__(subcon)
        self.parts = {name: (part, _PLAIN) if isinstance(part, int) else part for name, part in parts.items()}


class Leaf(NamedTuple):
    """One named value: `bits` wide, `shift` bits up in the construct field `word`."""

    name: str
    rule: Rule
    offset: int
    word: str
    shift: int
    bits: int


class Layout:
    def __init__(self, *fields: Any) -> None:
        self.fields = fields
        self.size = 0
        self.leaves: list[Leaf] = []
        self._words: dict[str, Any] = {}
        for declared in fields:
            if isinstance(declared, Bits):
                word, shift = "+".join(declared.parts), 8 * declared.sizeof()
                for name, (bits, rule) in declared.parts.items():
                    shift -= bits
                    self.leaves.append(Leaf(name, rule, self.size, word, shift, bits))
                self._words[word] = declared.subcon
            else:
                inner = declared.subcon
                subcon, rule = (inner.subcon, inner.rule) if isinstance(inner, Field) else (inner, _PLAIN)
                self.leaves.append(
                    Leaf(declared.name, rule, self.size, declared.name, 0, 8 * subcon.sizeof())
                )
                self._words[declared.name] = subcon
            self.size += declared.sizeof()
        parts = [leaf for leaf in self.leaves if leaf.word != leaf.name]
        self._parts = [(leaf.name, leaf.word, leaf.shift, (1 << leaf.bits) - 1) for leaf in parts]
        self._packed_words = {leaf.word for leaf in parts}
        self._decoders: list[tuple[str, Callable[[Any], Any]]] = [
            (leaf.name, leaf.rule.decode) for leaf in self.leaves if leaf.rule.decode
        ]
        self.fixed = [(leaf.name, leaf.rule.value) for leaf in self.leaves if isinstance(leaf.rule, Fixed)]

    @cached_property
    def _compiled(self) -> Any:
        return Struct(*(name / subcon for name, subcon in self._words.items())).compile()

    def parse(self, data: bytes) -> dict[str, Any]:
        # `parse` would spend as long again on a context, which no field here uses.
        values = dict(self._compiled.parsefunc(BytesIO(data), _NO_CONTEXT))
        for name, word, shift, mask in self._parts:
            values[name] = values[word] >> shift & mask
        for word in self._packed_words:
            del values[word]
        for name, decode in self._decoders:
            values[name] = decode(values[name])
        return values

    def build(self, stored: dict[str, Any]) -> bytes:
        """`stored` holds each leaf's number, which is known to fit."""
        words = stored | dict.fromkeys(self._packed_words, 0)
        for name, word, shift, _ in self._parts:
            words[word] |= stored[name] << shift
        data: bytes = self._compiled.build(words)
        return data

    def rule(self, name: str) -> Rule:
        return next(leaf.rule for leaf in self.leaves if leaf.name == name)

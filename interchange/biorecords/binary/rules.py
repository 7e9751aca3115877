"""What a field's number means, which values its edition allows, and what stands in for the others."""

from collections.abc import Callable, Iterable, Mapping
from enum import IntFlag
from itertools import groupby
from typing import Any

from biorecords.findings import Severity
from biorecords.model.base import UNKNOWN_VENDOR
from biorecords.model.codes import UNLISTED, Code


class Rule:
    """The rule of a plain number. `encode` raises KeyError for a value that has no code."""

    expected = "any value"
    severity = Severity.ERROR
    # None where the stored number is the value itself, which saves a call on the reading path.
    decode: Callable[[Any], Any] | None = None

    def encode(self, value: Any) -> Any:
        return value

    def allows(self, value: Any) -> bool:
        return True

    def nearest(self, value: Any) -> Any:
        """What a conversion writes in place of a value that is not allowed."""
        return value


class Fixed(Rule):
    """A magic number or reserved field. It is no part of the model; another value is kept as a quirk."""

    def __init__(self, value: int | bytes = 0, *also: bytes, severity: Severity = Severity.ERROR) -> None:
        self.value = value
        self.accepted = (value, *also)
        self.expected = repr(value).removeprefix("b")
        self.severity = severity

    def allows(self, value: Any) -> bool:
        return value in self.accepted


class Within(Rule):
    """A number from the given ranges and single values."""

    def __init__(
        self, *allowed: range | int, otherwise: int | None = None, severity: Severity = Severity.ERROR
    ) -> None:
        self.ranges = [item if isinstance(item, range) else range(item, item + 1) for item in allowed]
        self.expected = ", ".join(f"{r[0]}..{r[-1]}" if len(r) > 1 else str(r[0]) for r in self.ranges)
        self.otherwise = otherwise
        self.severity = severity

    def allows(self, value: Any) -> bool:
        return any(allowed.start <= value < allowed.stop for allowed in self.ranges)

    def nearest(self, value: Any) -> Any:
        return value if self.otherwise is None else self.otherwise


class Scaled(Rule):
    """A quantity with a conversion each way. One that is not allowed becomes None, for "not given"."""

    def __init__(
        self,
        decode: Callable[[Any], Any],
        encode: Callable[[Any], Any],
        expected: str = Rule.expected,
        allows: Callable[[Any], bool] = lambda _: True,
    ) -> None:
        self.decode, self._encode, self._allows, self.expected = decode, encode, allows, expected

    def encode(self, value: Any) -> Any:
        return self._encode(value)

    def allows(self, value: Any) -> bool:
        return self._allows(value)

    def nearest(self, value: Any) -> None:
        return None


class Codes(Rule):
    """One edition's numbers for the members of an enumeration.

    `same` lists the numbers that equal the model's own, `renumbered` the others. With `borrow`, a number
    outside the table is read with its meaning in the other editions. `vendor` numbers are allowed but have
    no meaning. `similar` gives stand-ins to try, in turn, before `otherwise`.
    """

    def __init__(
        self,
        enumeration: type[Code] | type[IntFlag],
        *same: Iterable[int],
        renumbered: Mapping[int, int] | None = None,
        otherwise: int | None = 0,
        similar: Mapping[Any, int] | None = None,
        vendor: range = range(0),
        borrow: bool = False,
        severity: Severity = Severity.ERROR,
    ) -> None:
        table = {code: code for codes in same for code in codes} | dict(renumbered or {})
        self.enumeration = enumeration
        self.members = {code: enumeration(meaning) for code, meaning in table.items()}
        self.codes = {int(member): code for code, member in self.members.items()}
        self.otherwise, self.similar = otherwise, similar or {}
        self.vendor, self.borrow, self.severity = vendor, borrow, severity
        self.expected = f"one of the codes {_as_ranges(table)}"
        self.decode = self.member

    def member(self, code: int) -> Any:
        member = self.members.get(code)
        if member is not None:
            return member
        return self.enumeration(code if self.borrow and code not in self.codes else UNLISTED + code)

    def encode(self, value: Any) -> int:
        if value in self.codes:
            return self.codes[value]
        code = int(value) % UNLISTED
        if code in self.members or not (self.borrow or value >= UNLISTED):
            raise KeyError(value)
        return code

    def allows(self, value: Any) -> bool:
        return value in self.codes or int(value) - UNLISTED in self.vendor

    def nearest(self, value: Any) -> Any:
        while not self.allows(value) and value in self.similar:
            value = self.similar[value]
        return self.enumeration(value if self.allows(value) or self.otherwise is None else self.otherwise)


class Flags(Rule):
    """One edition's bit mask; `meanings` starts at bit 0. Bits without a meaning are kept above UNLISTED."""

    def __init__(
        self, *meanings: IntFlag, vendor_bits: int = 0, severity: Severity = Severity.WARNING
    ) -> None:
        self.meanings, self.severity = meanings, severity
        self.enumeration = type(meanings[0])
        self.known = sum(meanings)
        self.allowed = self.known | vendor_bits * UNLISTED
        self.expected = f"no reserved bit above bit {len(meanings) - 1}"
        self.decode = self.members

    def members(self, mask: int) -> IntFlag:
        named = sum(meaning for bit, meaning in enumerate(self.meanings) if mask >> bit & 1)
        unnamed = mask >> len(self.meanings) << len(self.meanings)
        flags = self.enumeration(named + unnamed * UNLISTED)
        if unnamed:
            # IntFlag would keep each of the millions of possible masks for ever.
            self.enumeration._value2member_map_.pop(flags, None)
        return flags

    def encode(self, value: Any) -> int:
        unnamed, named = divmod(int(value), UNLISTED)
        if named & ~self.known:
            raise KeyError(value)
        return unnamed | sum(1 << bit for bit, meaning in enumerate(self.meanings) if named & meaning.value)

    def allows(self, value: Any) -> bool:
        return not int(value) & ~self.allowed

    def nearest(self, value: Any) -> IntFlag:
        return self.enumeration(int(value) & self.allowed)


def _as_ranges(numbers: Iterable[int]) -> str:
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    return ", ".join(f"{span[0]}..{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


ZERO = Fixed()
FROM_ONE = Scaled(lambda number: number - 1, lambda view: view + 1, "a number from 1", lambda view: view >= 0)
FLAG = Scaled(bool, int)
NOT_ZERO = Within(range(1, 1 << 16))
PRODUCT_OWNER = Within(range(1, 1 << 16), otherwise=UNKNOWN_VENDOR)

"""Card numbers, and their bits in the Wiegand formats. Bits count from 1, in the order of sending."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from biokeep.gallery.values import Model

CardFormat = Literal["wiegand26", "wiegand35", "wiegand37"]

_TEXT = re.compile(r"\s*(?:(?P<format>wiegand\d\d):)?(?P<facility>[0-9]{1,9})[:/](?P<number>[0-9]{1,9})\s*")
_EVEN, _ODD = 0, 1


@dataclass(frozen=True)
class _Layout:
    """The facility, the number and one parity bit end the frame. Parities are set in the order given."""

    length: int
    facility_bits: int
    number_bits: int
    parities: tuple[tuple[int, int, Iterable[int]], ...]


_LAYOUTS: dict[CardFormat, _Layout] = {
    "wiegand26": _Layout(26, 8, 16, ((1, _EVEN, range(2, 14)), (26, _ODD, range(14, 26)))),
    "wiegand35": _Layout(
        35,
        12,
        20,
        (
            (2, _EVEN, [bit for bit in range(3, 35) if bit % 3 != 2]),
            (35, _ODD, [bit for bit in range(2, 34) if bit % 3 != 1]),
            (1, _ODD, range(2, 36)),
        ),
    ),
    "wiegand37": _Layout(37, 16, 19, ((1, _EVEN, range(2, 20)), (37, _ODD, range(19, 37)))),
}


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


_Number = Annotated[int, Field(ge=0, repr=False), BeforeValidator(_not_boolean)]


class CardNumber(Model):
    """Also as text: `118:1603`, or `wiegand37:118:1603`."""

    format: CardFormat | None = None
    facility: _Number
    number: _Number

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        if isinstance(value, dict | CardNumber):
            return value
        parsed = _TEXT.fullmatch(value) if isinstance(value, str) else None
        if parsed is None:
            raise ValueError("must be FACILITY:NUMBER, such as 118:1603, or an object with those fields")
        return {name: part for name, part in parsed.groupdict().items() if part}


class Card(CardNumber):
    """Also as text: `118:1603`, or `wiegand37:118:1603`."""

    format: CardFormat = "wiegand26"
    """H10301, Corporate 1000 or H10304."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        # Cut short, it would be somebody else's card.
        layout = _LAYOUTS[self.format]
        if self.facility >> layout.facility_bits or self.number >> layout.number_bits:
            raise ValueError(
                f"does not fit {self.format}, which has facilities up to {(1 << layout.facility_bits) - 1} "
                f"and numbers up to {(1 << layout.number_bits) - 1}"
            )
        return self

    def is_shown_by(self, shown: CardNumber) -> bool:
        same_numbers = (self.facility, self.number) == (shown.facility, shown.number)
        return same_numbers and shown.format in (None, self.format)

    def wiegand(self) -> tuple[bytes, int]:
        """The frame, aligned left in whole bytes, and its length in bits."""
        layout = _LAYOUTS[self.format]
        length, frame = layout.length, (self.facility << layout.number_bits | self.number) << 1
        for parity, sense, covered in layout.parities:
            frame |= (sense + sum(frame >> (length - bit) & 1 for bit in covered)) % 2 << (length - parity)
        return (frame << -length % 8).to_bytes((length + 7) // 8), length

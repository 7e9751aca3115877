"""What a card asks of the minutiae that are sent to it."""

from dataclasses import dataclass
from enum import StrEnum

from biorecords.errors import ConversionError


class CardOrder(StrEnum):
    """POLAR is by distance from the minutiae's centre, and then by angle."""

    NONE = "none"
    X_Y = "x_y"
    Y_X = "y_x"
    ANGLE = "angle"
    POLAR = "polar"


@dataclass(frozen=True)
class CardOptions:
    max_minutiae: int | None = None
    order: CardOrder = CardOrder.NONE
    descending: bool = False

    def __post_init__(self) -> None:
        if self.max_minutiae is not None and self.max_minutiae < 1:
            raise ConversionError("max_minutiae: expected at least 1")
        if self.order not in tuple(CardOrder):
            raise ConversionError(f"order: choose from {', '.join(CardOrder)}")

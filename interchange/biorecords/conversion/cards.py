"""Making minutiae fit a card: its units, its range, and the count and order that it asks for."""

import numpy as np
from numpy.typing import NDArray

from biorecords.conversion.minutiae import factors, from_centre, placed, truncated
from biorecords.errors import ConversionError
from biorecords.formats.cards import MAX_CARD_COORDINATE, PPCM, SCALES
from biorecords.formats.minutiae import MAX_MINUTIAE
from biorecords.model.cards import CardOptions, CardOrder
from biorecords.model.minutiae import ISO_SCALE, FingerMinutiae, Minutiae


def for_card(source: FingerMinutiae, format: str, options: CardOptions) -> FingerMinutiae:
    ppcm, limit = PPCM[format], MAX_CARD_COORDINATE[format]
    x, y = (values - _origin(values, limit) for values in _in_card_units(source, format))
    # The card's own scale has no quality, which truncation needs.
    scale = ISO_SCALE._replace(angle_steps=SCALES[format].angle_steps)
    minutiae = placed(source.minutiae, x, y, limit, scale)
    if not len(minutiae):
        raise ConversionError("a card form cannot hold a finger without minutiae")
    minutiae = _ordered(truncated(minutiae, min(options.max_minutiae or MAX_MINUTIAE, MAX_MINUTIAE)), options)
    return FingerMinutiae(minutiae=minutiae, x_resolution_ppcm=ppcm, y_resolution_ppcm=ppcm)


def must_move(source: FingerMinutiae, format: str) -> bool:
    return any(_origin(values, MAX_CARD_COORDINATE[format]) for values in _in_card_units(source, format))


def _in_card_units(source: FingerMinutiae, format: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    across, down = factors(source, PPCM[format], PPCM[format])
    return np.floor(source.minutiae.x * across + 0.5), np.floor(source.minutiae.y * down + 0.5)


def _origin(values: NDArray[np.float64], limit: int) -> float:
    """The least shift that brings most minutiae into range. Matching does not depend on the origin."""
    ordered = np.sort(values)
    starts = np.maximum(np.append(0, ordered - limit), 0)
    covered = np.searchsorted(ordered, starts + limit, "right") - np.searchsorted(ordered, starts)
    return float(starts[covered.argmax()])


def _ordered(minutiae: Minutiae, options: CardOptions) -> Minutiae:
    if options.order == CardOrder.NONE:
        return minutiae
    x, y, angle = minutiae.x, minutiae.y, minutiae.angle_degrees
    last_key_first = {
        CardOrder.X_Y: [y, x],
        CardOrder.Y_X: [x, y],
        CardOrder.ANGLE: [angle],
        CardOrder.POLAR: [angle, from_centre(minutiae)],
    }
    order = np.lexsort(np.array(last_key_first[options.order]))
    return minutiae[order[::-1] if options.descending else order]

"""Several impressions of one finger as one template."""

from collections.abc import Sequence

import numpy as np

from biokeep.engine.finger import matching
from biokeep.engine.finger.arrays import CONFIDENCE, DIRECTION, Array, X, Y
from biokeep.engine.finger.template import Template, build

# An unpaired minutia this near to a known one is the same, moved by the skin's stretch.
_SAME_SPOT_PX = 12
# Seen once, a minutia may be noise; seen again, it is more credible.
_UNCONFIRMED = 0.7


def mosaic(base: Template, others: Sequence[Template]) -> Template:
    """`base`, with its paired minutiae confirmed and those of the others added where it has none."""
    merged = base.minutiae
    merged[:, CONFIDENCE] *= _UNCONFIRMED
    for other in others:
        pairs, added = matching.explain(other, base)[0], other.minutiae
        if len(pairs) < 3:
            continue
        places, targets = _places(added), _places(base.minutiae)[pairs[:, 1]]
        centre = places[pairs[:, 0]].mean()
        turn = np.angle(np.vdot(places[pairs[:, 0]] - centre, targets - targets.mean()))
        moved = (places - centre) * np.exp(1j * turn) + targets.mean()
        added[:, X], added[:, Y] = moved.real, moved.imag
        added[:, DIRECTION] += turn
        added[:, CONFIDENCE] *= _UNCONFIRMED
        doubt = (1 - merged[pairs[:, 1], CONFIDENCE]) * (1 - added[pairs[:, 0], CONFIDENCE])
        merged[pairs[:, 1], CONFIDENCE] = 1 - doubt
        new = np.abs(moved[:, None] - _places(merged)).min(axis=1) > _SAME_SPOT_PX
        new[pairs[:, 0]] = False
        merged = np.concatenate([merged, added[new]])
    merged[:, [X, Y]] -= merged[:, [X, Y]].min(axis=0)
    width, height = (int(side) + 1 for side in merged[:, [X, Y]].max(axis=0))
    return build(merged, (width, height), base.position)


def _places(minutiae: Array) -> Array:
    return minutiae[:, X] + 1j * minutiae[:, Y]

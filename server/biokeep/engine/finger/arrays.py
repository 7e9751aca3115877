"""Names for the arrays that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]

# Minutiae are the rows of a float32 array. Positions are pixels at 500 dpi with y growing downwards, a
# minutia points along (cos DIRECTION, sin DIRECTION) in those axes, and confidence runs from 0 to 1.
X, Y, DIRECTION, CONFIDENCE, KIND = range(5)
OTHER, ENDING, BIFURCATION = range(3)
DPI = 500

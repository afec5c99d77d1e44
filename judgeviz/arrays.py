"""Names for the arrays that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def totals(code: Ints, values: Floats | Bools, size: int = 0) -> Floats:
    """The sum of the values for each code."""
    return np.bincount(code, values, size).astype(float, copy=False)

"""Matrix products that take as long on a busy machine as on an idle one."""

import numpy as np
from scipy import sparse

from judgeviz.arrays import Floats

# OpenBLAS shares any larger product among threads.
_MOST_MULTIPLICATIONS = 2**18
_FEWEST_COLUMNS = 4


def product(left: Floats | sparse.csr_array, right: Floats) -> Floats:
    """`left @ right`, a few columns at a time. An audit takes hundreds of small products, and
    where cores are busy, threads wait for each other ten times as long as they work on one."""
    step = _MOST_MULTIPLICATIONS // max(left.size, 1)
    if sparse.issparse(left) or step < _FEWEST_COLUMNS:
        return left @ right
    return np.hstack([left @ right[:, at : at + step] for at in range(0, right.shape[1], step)])

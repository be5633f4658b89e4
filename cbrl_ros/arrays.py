"""Array types. The first axis counts robots or agents, so that many seeds run at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def pairs(first: Floats, second: Floats) -> Floats:
    """As np.stack along a new last axis, in a quarter of the time for a single robot."""
    both = np.empty((*np.shape(first), 2))
    both[..., 0], both[..., 1] = first, second
    return both

"""What the matching of rows and the look-ups by date both do with arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def ranges(start: Array, stop: Array) -> tuple[Array, Array]:
    """For every number from a start up to its stop: which range it is in, and the number."""
    lengths = (stop - start).clip(0)
    which = np.repeat(np.arange(len(start)), lengths)
    offsets = np.arange(len(which)) - (lengths.cumsum() - lengths)[which]
    return which, start[which] + offsets

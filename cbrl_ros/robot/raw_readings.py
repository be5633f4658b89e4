"""A range message's own numbers, before a profile gives them a meaning."""

import math
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats

# In metres, the usual reading of no small robot's sensor is longer.
LONGEST_USUAL = {"Range": 10.0, "LaserScan": 30.0}


def raw_values(message: Any) -> Floats:
    """Of any range message. Those of an IrIntensityVector go by the names of their frames."""
    if hasattr(message, "readings"):
        by_frame = sorted(message.readings, key=lambda reading: reading.header.frame_id)
        return np.array([reading.value for reading in by_frame], float)
    field = next(name for name in ("ranges", "range", "data") if hasattr(message, name))
    return np.array(getattr(message, field), float, ndmin=1)


def declared_limits(message: Any, scale: float = 1.0) -> tuple[float, float]:
    """In metres. A driver with another unit may give its limits in either."""
    is_scan = hasattr(message, "ranges")
    low, high = (
        (message.range_min, message.range_max)
        if is_scan
        else (message.min_range, message.max_range)
    )
    factor = scale if high > LONGEST_USUAL["LaserScan" if is_scan else "Range"] else 1.0
    return float(low) * factor, float(high) * factor if high > 0 else math.inf

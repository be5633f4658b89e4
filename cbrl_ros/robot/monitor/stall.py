"""A wheel that is commanded to turn, and by the odometry does not."""

import numpy as np

from cbrl_ros.arrays import Flags
from cbrl_ros.robot.monitor.history import SAMPLE_S, History, samples_in

WINDOW_S, FEWEST_POSES = 1.0, 2.5
LONGEST_DELAY = samples_in(0.7)  # from a command to the odometry, with the motor's lag
STALLED_SHARE = 0.15  # of the commanded travel


def stalled(history: History, dead_band: float, share: float = STALLED_SHARE) -> Flags:
    """Of all delays, the one that asks the least of the wheel is assumed. A command under
    `dead_band`, in m/s, is not expected to move it.
    """
    window = samples_in(max(WINDOW_S, FEWEST_POSES * history.odometry_period))
    signs = np.array([1.0, -1.0])[:, None, None, None]
    commanded = signs * history.commanded[: window + LONGEST_DELAY]
    least = dead_band * SAMPLE_S
    counted = np.where((commanded > 0) & (commanded < least), 0.0, commanded)
    windows = np.lib.stride_tricks.sliding_window_view(counted, window, axis=1)
    expected = windows.sum(axis=-1).min(axis=1)
    # Steps the other way do not count against it, so a jump in the odometry is no stall.
    achieved = np.maximum(signs * history.measured[:window], 0).sum(axis=1)
    wheels: Flags = (expected > least * window / 2) & (achieved < share * expected)
    return np.asarray(wheels.any(axis=(0, 2)))

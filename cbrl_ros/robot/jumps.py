"""Jumps in a pose: the odometry was reset, or the robot was put elsewhere."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbrl_ros.arrays import Flags, Floats, wrapped

SPEED_MARGIN = 1.2
STAMP_ERROR_S = 0.2
SLOWEST_ROBOT_MPS = 0.15
SUSTAINED_STEPS = 5


def jumped(
    move: Floats, seconds: Floats | float, top_speed: Floats | float, wheel_separation: float = 0.0
) -> Flags:
    """Whether `move`, a change of (x, y) or (x, y, yaw), is more than a wheel rolls in the time."""
    rolled = np.hypot(move[..., 0], move[..., 1])
    if wheel_separation:
        rolled += np.abs(wrapped(move[..., 2])) * wheel_separation / 2
    too_far: Flags = rolled > SPEED_MARGIN * top_speed * (seconds + STAMP_ERROR_S)
    return too_far


def jumps_in(moves: Floats, seconds: Floats | float) -> Flags:
    """For each move of a path, along the first axis. The robot's top speed need not be known: it
    is the highest that the path keeps up for some steps.
    """
    if not len(moves):
        return np.zeros(moves.shape[:-1], bool)
    # Messages that were recorded in a burst were still measured a period apart.
    seconds = np.maximum(seconds, max(float(np.median(seconds)), 1e-3))
    speeds = np.hypot(moves[..., 0], moves[..., 1]) / seconds
    padded = speeds.take(range(-SUSTAINED_STEPS + 1, len(speeds)), axis=0, mode="wrap")
    sustained = np.median(sliding_window_view(padded, SUSTAINED_STEPS, axis=0), axis=-1)
    return jumped(moves, seconds, sustained.max(axis=0, initial=SLOWEST_ROBOT_MPS))

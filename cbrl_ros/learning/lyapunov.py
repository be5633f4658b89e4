"""The largest Lyapunov exponent of a map, by Benettin's method of two nearby orbits."""

from collections.abc import Callable

import numpy as np

from cbrl_ros.arrays import Floats

LEAST_GROWTH = 1e-3


def largest_exponent(
    step: Callable[[Floats], Floats], start: Floats, steps: int, settle: int, gap: float
) -> Floats:
    """The mean over `steps` of ln(growth of a small difference), for each state in `start`.

    `start` is (..., size). `step` maps (..., 2, size): each orbit, then its neighbour, which is
    put back at the distance `gap` after every step. The first `settle` steps are not counted.
    A map that erases differences gives ln(LEAST_GROWTH).
    """
    first_direction = np.random.default_rng(0).standard_normal(start.shape[-1])
    first_direction /= np.linalg.norm(first_direction)
    pair = np.stack([start, start + gap * first_direction], axis=-2).astype(start.dtype)
    total = np.zeros(start.shape[:-1])
    for count in range(settle + steps):
        pair = step(pair)
        difference = pair[..., 1, :] - pair[..., 0, :]
        growth = np.sqrt(np.square(difference).sum(axis=-1)) / gap
        erased = growth < LEAST_GROWTH
        growth = np.maximum(growth, LEAST_GROWTH)
        pair[..., 1, :] = pair[..., 0, :] + difference / growth[..., None]
        pair[..., 1, :][erased] += gap * first_direction
        if count >= settle:
            total += np.log(growth)
    return total / steps

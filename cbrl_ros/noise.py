"""Random numbers for many seeds at once, each seed's the same whichever others run beside it."""

from collections.abc import Iterator, Sequence

import numpy as np

from cbrl_ros.arrays import Floats

BLOCK_STEPS = 128


def normal_stream(seeds: Sequence[int], purpose: int, width: int) -> Iterator[Floats]:
    """Endless standard normal draws of shape (seeds, width). `purpose` keeps streams apart."""
    generators = [np.random.default_rng([seed, purpose]) for seed in seeds]
    while True:
        yield from np.stack([g.standard_normal((BLOCK_STEPS, width)) for g in generators], axis=1)


def uniform_stream(seeds: Sequence[int], purpose: int, width: int) -> Iterator[Floats]:
    """As `normal_stream`, between 0 and 1."""
    from scipy.special import ndtr

    return map(ndtr, normal_stream(seeds, purpose, width))

"""Random numbers that depend only on an agent's seed, their purpose and the step.

So an agent's run is the same in any population, and a checkpoint holds no generator.
"""

from collections.abc import Sequence
from enum import IntEnum, auto
from math import prod

import numpy as np

from cbrl_ros.arrays import Floats

NUMBERS_PER_PAGE = 8192


class Purpose(IntEnum):
    RESERVOIR = auto()
    ACTOR = auto()
    CRITICS = auto()
    RANDOM_LAYER = auto()
    ACTION_NOISE = auto()
    TARGET_NOISE = auto()
    TEST_NOISE = auto()
    SLOW_CHAOS = auto()


def generator(seed: int, purpose: Purpose, *key: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *key)))


class Draws:
    """For each tick, an array (agents, *shape): standard normal, or else uniform in [0, 1)."""

    def __init__(
        self, seeds: Sequence[int], purpose: Purpose, shape: tuple[int, ...], normal: bool = False
    ) -> None:
        self._seeds, self._purpose, self._shape, self._normal = seeds, purpose, shape, normal
        self._ticks = max(1, NUMBERS_PER_PAGE // prod(shape))
        self._page = np.empty((len(seeds), self._ticks, *shape), np.float32)
        self._page_number = -1

    def at(self, tick: int) -> Floats:
        number, line = divmod(tick, self._ticks)
        if number != self._page_number:
            self._page_number = number
            for seed, page in zip(self._seeds, self._page, strict=True):
                source = generator(seed, self._purpose, number, *self._shape)
                fill = source.standard_normal if self._normal else source.random
                fill(dtype=np.float32, out=page)
        return self._page[:, line]

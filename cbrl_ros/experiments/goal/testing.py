"""The paper's test: one episode from each of 16 starts, with learning paused."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.sim.goal_task import (
    EPISODE_STEPS,
    FIELD_SIZE,
    TEST_STARTS,
    at_goal,
    distance_to,
    move,
    observe,
)


@dataclass(frozen=True)
class Episodes:
    """Arrays (agents, starts, ...). A path stays where it is once it has reached the goal."""

    reached: Flags
    steps: NDArray[np.uint8]
    paths: Floats

    @property
    def separation(self) -> Floats:
        """For each agent, how far a path and its twin from 0.002 away ever part, on average."""
        paths, twins = np.split(self.paths, 2, axis=1)
        under_way = (
            np.arange(EPISODE_STEPS + 1) <= np.minimum(*np.split(self.steps, 2, 1))[..., None]
        )
        return (distance_to(twins, paths) * under_way).max(axis=2).mean(axis=1)

    @property
    def cells(self) -> Floats:
        """For each agent, how many of the field's 400 unit squares an episode enters."""
        square = np.minimum(self.paths, FIELD_SIZE - 1) // 1
        numbers = np.sort(square[..., 0] * FIELD_SIZE + square[..., 1])
        return 1 + np.count_nonzero(np.diff(numbers), axis=2).mean(axis=1)


def run_test(policy: Callable[[Floats], Floats], agents: int, goal: ArrayLike) -> Episodes:
    """`policy` maps observations (agents, starts, 5) to actions. A miss counts as 200 steps."""
    target = np.asarray(goal, float)
    position: Floats = np.tile(TEST_STARTS, (agents, 1, 1))
    reached = np.zeros(position.shape[:2], bool)
    steps = np.zeros(reached.shape, np.uint8)
    paths = np.empty((*reached.shape, EPISODE_STEPS + 1, 2), np.float32)
    paths[:, :, 0] = position
    for step in range(1, EPISODE_STEPS + 1):
        moved, _ = move(position, policy(observe(position, target)))
        position = np.where(reached[..., None], position, moved)
        steps += ~reached
        reached |= at_goal(position, target)
        paths[:, :, step] = position
        if reached.all():
            paths[:, :, step:] = position[:, :, None]
            break
    return Episodes(reached, steps, paths)

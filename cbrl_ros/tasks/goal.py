"""The goal task of the TD3-CBRL paper, and its test: an episode from each of 16 starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.settings import Settings, setting
from cbrl_ros.sim.goal_task import (
    CENTRE_GOAL,
    EPISODE_STEPS,
    FIELD_SIZE,
    FIRST_GOAL,
    OBSERVATION_SIZE,
    SECOND_GOAL,
    TEST_STARTS,
    GoalTask,
    at_goal,
    distance_to,
    move,
    observe,
)
from cbrl_ros.tasks.task import Player, Scores, Task


class GoalChange(Settings):
    change_at: int = setting(
        0,
        "Move the goal from (15, 10) to (5, 10) after this many steps. 0 keeps it at (10, 10).",
        low=0,
        high=50_000_000,
    )


class Goal(Task):
    """A point in a walled field must reach a circle, which moves after `change_at` steps."""

    name = "goal"
    observation_size = OBSERVATION_SIZE
    score_name = "reached"

    def __init__(self, **settings: int) -> None:
        self.change_at = GoalChange.checked(settings).change_at

    def goal_at(self, step: int) -> tuple[float, float]:
        """The goal of training step `step`, counted from 1, and of the test that follows it."""
        if not self.change_at:
            return CENTRE_GOAL
        return FIRST_GOAL if step <= self.change_at else SECOND_GOAL

    def begin(self, seeds: Sequence[int]) -> GoalTask:
        return GoalTask(seeds, self.goal_at(0), self.change_at)

    def score(self, agent: Player, episodes: int, first_seed: int, steps: int = 0) -> list[Scores]:
        """The starts are fixed, so neither `episodes` nor `first_seed` matters."""
        return paths_of(agent, self.goal_at(steps)).scores()

    def identity(self) -> list[object]:
        return [self.name, self.change_at]


@dataclass(frozen=True)
class Paths:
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

    def scores(self) -> list[Scores]:
        names = ("reached", "steps", "separation", "cells")
        columns = self.reached.sum(axis=1), self.steps.mean(axis=1), self.separation, self.cells
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def paths_of(agent: Player, goal: ArrayLike) -> Paths:
    act, count = agent.frozen(range(len(TEST_STARTS))).act, len(agent.seeds)
    return run_test(
        lambda seen: act(seen.reshape(-1, OBSERVATION_SIZE)).reshape(count, -1, 2), count, goal
    )


def run_test(policy: Callable[[Floats], Floats], agents: int, goal: ArrayLike) -> Paths:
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
    return Paths(reached, steps, paths)

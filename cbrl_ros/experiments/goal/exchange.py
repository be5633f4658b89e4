"""The two ends of the goal task's loop, over a channel that may lose, repeat or delay messages.

The field repeats its state until it gets the action of that very step. A state carries the action
that led to it, and the agent learns only from two states that follow each other.
"""

from collections.abc import Sequence
from secrets import randbits
from typing import NamedTuple

import numpy as np
from typing_extensions import Self

from cbrl_ros.arrays import Floats
from cbrl_ros.experiments.goal.settings import GoalSettings
from cbrl_ros.sim.environment import Outcome
from cbrl_ros.sim.goal_task import ACTION_SIZE, OBSERVATION_SIZE


class Action(NamedTuple):
    run: float
    step: float
    x: float
    y: float


class State(NamedTuple):
    """`run` tells one start of the simulator from another. The arrays have one row."""

    run: float
    step: float
    goal: Floats
    action: Floats
    outcome: Outcome

    def pack(self) -> list[float]:
        parts = (self.goal, self.action, *self.outcome)
        return [self.run, self.step, *np.concatenate(parts, axis=None).tolist()]

    @classmethod
    def unpack(cls, data: Sequence[float]) -> Self:
        ends = np.cumsum([2, 2, ACTION_SIZE, 1, OBSERVATION_SIZE, 1, 1, OBSERVATION_SIZE])
        numbers = np.array(data)
        _, goal, action, reward, seen, terminated, truncated, final = np.split(numbers, ends[:-1])
        outcome = Outcome(reward, seen[None], terminated > 0, truncated > 0, final[None])
        return cls(data[0], data[1], goal, action[None], outcome)


class Field:
    """The simulator's end. `state` is what it has to say now."""

    def __init__(self, settings: GoalSettings, seed: int) -> None:
        self.task = settings.goal.begin([seed])
        seen, no = self.task.observe(), np.zeros(1, bool)
        nothing = Outcome(np.zeros(1), seen, no, no, seen)
        self.state = State(randbits(50), 0, self.task.goal.copy(), np.zeros((1, 2)), nothing)

    def awaits(self, data: Sequence[float]) -> bool:
        """Whether this action is for the present state."""
        return (data[0], data[1]) == (self.state.run, self.state.step)

    def step(self, action: Action) -> None:
        step = int(self.state.step)
        executed = np.clip([[action.x, action.y]], -1, 1)
        outcome = self.task.step(executed)
        self.state = State(self.state.run, step + 1, self.task.goal.copy(), executed, outcome)

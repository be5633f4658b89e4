"""What every task is. The trainer, the nodes and Gymnasium all take it from here."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from typing_extensions import Self

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.environment import Environment
from cbrl_ros.tasks.history import ActionHistory, StepHistory

# Training takes the seeds below these; its tests take the first; the second are for neither.
FIRST_TEST_SEED, FIRST_UNSEEN_SEED = 2**31, 2**32
Scores = dict[str, Any]


class Player(Protocol):
    """An agent, as far as a test needs one."""

    seeds: list[int]

    def act(self, observation: Floats) -> Floats: ...
    def step(self, environment: Any) -> Floats: ...
    def frozen(self, seeds: Sequence[int]) -> "Player": ...


class Task(ABC):
    """A description that holds no running state; `begin` gives copies that run."""

    name: str
    observation_size: int
    action_size = 2
    score_name = "mean_return"  # the one among its scores that ranks agents
    episodes = 10  # in an evaluation
    evaluation_seed = FIRST_TEST_SEED

    @property
    def scaling(self) -> Scaling | None:
        """How to bring its numbers near ±1, or None if they are used as they are."""
        return None

    @property
    def rest_action(self) -> Floats:
        """The action that does least."""
        return np.zeros(self.action_size)

    @abstractmethod
    def begin(self, seeds: Sequence[int]) -> Environment:
        """One running copy for each seed."""

    @abstractmethod
    def score(self, agent: Player, episodes: int, first_seed: int, steps: int = 0) -> list[Scores]:
        """Tests frozen copies of each of the agent's seeds, after `steps` of training."""

    def history(self, environment: Any, rows: int, steps: int) -> StepHistory:
        return ActionHistory(environment, np.empty((steps, rows, self.action_size), np.float32))

    def description(self) -> dict[str, Any]:
        """What a policy file says of the task: every number that gives its actions a meaning."""
        return {name: getattr(self, name) for name in ("name", "observation_size", "action_size")}

    def identity(self) -> list[object]:
        """All that decides a run's results, as JSON."""
        return [self.description()]

    def adapted(self, profile: Profile | None, description: Mapping[str, Any]) -> Self:
        """The task for an agent that was made for this robot, with a policy's `description`."""
        return self

    def notices(self) -> list[str]:
        """What a user must know before trusting a result."""
        return []

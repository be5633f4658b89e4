"""A trained TD3-CBRL actor in its task's units. Running it needs no torch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import Self

from cbrl_ros.arrays import Floats, checked_array, parts_of
from cbrl_ros.control.policy import Policy, blaming, load_policy
from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.learning.td3.trained import TrainedActor


@dataclass(frozen=True)
class TaskPolicy:
    """Call it with each observation in turn, for the action."""

    stored: Policy
    scaling: Scaling | None
    actor: TrainedActor

    @classmethod
    def of(cls, policy: Policy) -> Self:
        if policy.kind != "td3":
            raise UserError(f"{policy.source} is no TD3 policy; open it with cbrl_ros.load.")
        with blaming(policy.source):
            scaling = parts_of(policy.arrays, "scaling")
            actor = TrainedActor.from_arrays(parts_of(policy.arrays, "actor"))
            made = cls(policy, Scaling(**scaling) if scaling else None, actor)  # type: ignore[arg-type]
            try:
                made(np.zeros(policy.task["observation_size"]))
            except UserError:
                raise ValueError("its arrays do not fit together") from None
            made.reset()
            return made

    def __call__(self, observation: ArrayLike) -> Floats:
        shape = (self.stored.task["observation_size"],)
        seen = checked_array(np.ravel(observation), shape, "The observation")
        if self.scaling is None:
            return self.actor(seen)
        action = self.scaling.action(self.actor(self.scaling.observation(seen)))
        return action.reshape(self.scaling.lowest_action.shape)

    def reset(self) -> None:
        """Zeroes the reservoir, as a test does before each episode."""
        self.actor.reset()

    def save(self, path: str | Path) -> None:
        self.stored.save(path)


def load_task_policy(path: str | Path) -> TaskPolicy:
    return TaskPolicy.of(load_policy(path))

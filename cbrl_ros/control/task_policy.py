"""A trained TD3-CBRL agent for a Gymnasium task or for the robot. Running it needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cbrl_ros.arrays import Floats
from cbrl_ros.control.archive import opened_archive, write_archive
from cbrl_ros.control.task_settings import AgentSettings
from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.scaling import Scaling
from cbrl_ros.learning.td3.trained import TrainedActor

FORMAT = "cbrl_ros TD3 policy"
VERSION = 1


@dataclass(frozen=True)
class TaskPolicy:
    """Call it with each observation in turn, for the action in the task's own units.

    `task` says what it was trained for. `training` has the critics and a sample of experience,
    where learning can go on from them.
    """

    task: Mapping[str, Any]
    settings: AgentSettings
    scaling: Scaling
    actor: TrainedActor
    training: Mapping[str, NDArray]

    def __call__(self, observation: ArrayLike) -> Floats:
        action = self.actor(self.scaling.observation(np.ravel(observation)))
        return self.scaling.action(action).reshape(self.scaling.lowest_action.shape)

    def reset(self) -> None:
        """Zeroes the reservoir, as a test does before each episode."""
        self.actor.reset()

    def save(self, path: Path) -> None:
        header = {"format": FORMAT, "version": VERSION, "task": self.task}
        parts = {
            "scaling": vars(self.scaling),
            "actor": self.actor.arrays(),
            "training": self.training,
        }
        arrays = {f"{part}.{k}": v for part, values in parts.items() for k, v in values.items()}
        write_archive(path, header | {"settings": self.settings.model_dump()}, arrays)


def load_task_policy(path: str | Path) -> TaskPolicy:
    with opened_archive(Path(path).expanduser(), FORMAT, VERSION) as (header, arrays):
        parts: dict[str, dict[str, Any]] = {"scaling": {}, "actor": {}, "training": {}}
        for key, array in arrays.items():
            if not np.isfinite(array).all():
                raise UserError(f"its array '{key}' is damaged.")
            part, name = key.split(".")
            parts[part][name] = array
        policy = TaskPolicy(
            dict(header["task"]),
            AgentSettings.checked(header["settings"]),
            Scaling(**parts["scaling"]),
            TrainedActor.from_arrays(parts["actor"]),
            parts["training"],
        )
        policy(policy.scaling.centre)  # arrays that do not fit each other fail here
        policy.reset()
        return policy

"""What a run keeps of its steps, so that it can go on from a checkpoint."""

from collections.abc import Mapping
from typing import Protocol

from numpy.typing import NDArray

from cbrl_ros.arrays import Floats
from cbrl_ros.sim.environment import Environment


class StepHistory(Protocol):
    def add(self, step: int, action: Floats) -> None: ...

    def arrays(self, steps: int) -> dict[str, NDArray]:
        """Each is (steps, rows, ...)."""

    def resume(self, arrays: Mapping[str, NDArray]) -> None:
        """Brings a new environment to where the saved one was."""


class ActionHistory:
    """Environments cannot be stored, but a `repeatable` one answers the same actions alike."""

    def __init__(self, environment: Environment, room: Floats, repeatable: bool = True) -> None:
        self._environment, self._actions, self._repeatable = environment, room, repeatable

    def add(self, step: int, action: Floats) -> None:
        self._actions[step] = action

    def arrays(self, steps: int) -> dict[str, NDArray]:
        return {"actions": self._actions[:steps]}

    def resume(self, arrays: Mapping[str, NDArray]) -> None:
        self._actions[: len(arrays["actions"])] = arrays["actions"]
        for action in arrays["actions"] if self._repeatable else ():
            self._environment.step(action)

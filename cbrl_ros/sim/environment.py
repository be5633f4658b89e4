"""A task as it runs: one copy for each seed, all stepped at once."""

from typing import NamedTuple, Protocol

from cbrl_ros.arrays import Flags, Floats


class Outcome(NamedTuple):
    """One step's result. Where an episode ended, `observation` is the first of the next."""

    reward: Floats
    observation: Floats
    terminated: Flags
    truncated: Flags
    final_observation: Floats


class Environment(Protocol):
    """Arrays have a row for each copy. An episode that ends starts again at once."""

    def observe(self) -> Floats: ...
    def step(self, action: Floats) -> Outcome: ...
    def restart(self, rows: Flags) -> None: ...

    def close(self) -> None:
        """Frees whatever the copies hold."""
        return

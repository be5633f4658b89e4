"""What is to be trained on the goal task, and what comes of it. Nothing here needs torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import Floats
from cbrl_ros.experiments.goal.settings import GoalSettings
from cbrl_ros.learning.td3.layers import LayerMaker, standard_layer
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.sim.goal_task import TEST_STARTS

if TYPE_CHECKING:
    from cbrl_ros.learning.td3.networks import Network

PATHS_SHOWN = 6


@dataclass(frozen=True)
class Sweep:
    """Agents, each a (seed, g), that share all other settings.

    They are tested after each number of steps in `tests`. Those with the seed `shown` keep their
    test paths at the steps in `paths_at`.
    """

    task: GoalSettings
    learner: Td3Settings
    agents: Sequence[tuple[int, float]]
    tests: Sequence[int]
    shown: int
    paths_at: Sequence[int]
    layer: LayerMaker = standard_layer
    network: "Network | None" = None

    @classmethod
    def of(
        cls, task: GoalSettings, learner: Td3Settings, agents: Sequence[tuple[int, float]]
    ) -> "Sweep":
        """With the task's own tests, and the first seed's paths at a few of them."""
        tests = task.tests
        picks = np.linspace(0, len(tests) - 1, PATHS_SHOWN).round().astype(int)
        return cls(task, learner, agents, tests, agents[0][0], sorted({tests[i] for i in picks}))


def _absent() -> Floats:
    return np.empty(0)


@dataclass(frozen=True)
class GoalResult:
    """One agent's record. What was not measured is an empty array."""

    seed: int
    g: float
    tests: NDArray[np.int64]  # the steps of training before each test
    reached: NDArray[np.int64]  # at each test, from how many of the 16 starts
    steps: Floats  # at each test, the mean steps to the goal; a miss counts as 200
    separation: Floats  # at each test; see Paths
    cells: Floats  # at each test; see Paths
    # (tests, 2, 5): the readout's weights on the observation
    bypass: Floats = field(default_factory=_absent)
    # (2, units): its last weights on the reservoir
    readout: Floats = field(default_factory=_absent)
    # at each test, though learning cannot change it
    reservoir_exponent: Floats = field(default_factory=_absent)
    # at each test
    loop_exponent: Floats = field(default_factory=_absent)
    # (Sweep.paths_at, 16, 201, 2)
    paths: Floats = field(default_factory=_absent)
    # the same with the exploration noise of mlp-noise left on
    noisy_paths: Floats = field(default_factory=_absent)
    # at each test, the same
    noisy_steps: Floats = field(default_factory=_absent)

    @classmethod
    def of(
        cls, seed: int, g: float, tests: Sequence[int], measures: Mapping[str, Any]
    ) -> "GoalResult":
        known = {f.name: np.array(measures[f.name]) for f in fields(cls) if f.name in measures}
        known |= {"readout": known["readout"][-1]} if "readout" in known else {}
        return cls(seed, g, np.array(tests), **known)

    @property
    def succeeded(self) -> NDArray[np.bool_]:
        """At each test, whether the goal was reached from all 16 starts."""
        return self.reached == len(TEST_STARTS)

    @property
    def success(self) -> bool:
        return bool(self.succeeded[-1])

    @property
    def mean_steps(self) -> float:
        return float(self.steps[-1])

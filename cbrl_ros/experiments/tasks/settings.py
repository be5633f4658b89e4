"""How long an agent trains, and how it is tested. Nothing here needs torch."""

from typing import Literal

from cbrl_ros.seeds import seed_setting
from cbrl_ros.settings import Settings, inherited, setting


class Training(Settings):
    steps: int = setting(15_000, "Length of training.", low=0, high=100_000_000)
    warmup_steps: int = setting(
        1000,
        "First steps, in which chaos explores and only the critics learn; at most a fifth.",
        low=0,
        high=100_000_000,
    )
    tests: int = setting(10, "Tests, spread evenly over the training.", low=1, high=1000)

    @property
    def tested_steps(self) -> list[int]:
        return sorted({self.steps * (test + 1) // self.tests for test in range(self.tests)})


class GymTraining(Training):
    episodes: int = setting(
        20,
        "Episodes in the last test. Each earlier test has a quarter as many.",
        low=1,
        high=10_000,
    )

    def episodes_after(self, steps: int) -> int:
        return self.episodes if steps == self.steps else -(-self.episodes // 4)


class Attempts(Settings):
    goals: int = setting(200, "Random goals in a test.", low=1, high=100_000)


class ReachTraining(Training, Attempts):
    steps: int = inherited(Training, "steps", 100_000)


class ReachTest(Attempts):
    sim: Literal["builtin", "gazebo"] = setting("builtin", "The simulator.")
    seed: int = seed_setting("Seed of the starts, the goals and the noise.")

"""The settings of a run on the goal task, and the presets."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import field_validator, model_validator
from typing_extensions import Self

from cbrl_ros.errors import UserError
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.settings import Settings, inherited, setting
from cbrl_ros.tasks.goal import Goal, GoalChange

RELEARNING_STEPS = 30_000
MAX_TESTS = 10_000
PAPER_MLP = {"actor_rate": 3e-5, "action_noise": 0.5}
TUNED: dict[str, Any] = {
    "g": 8.0,
    "reset_reservoir": True,
    "bypass_gain": 4.0,
    "actor_rate": 1e-3,
    "critic_rate": 3e-3,
    "discount": 0.9,
    "tau": 0.2,
    "buffer_size": 2000,
}
TUNED_STEPS = 5000


class GoalSettings(Settings):
    preset: Literal["paper", "tuned"] = setting(
        "paper", "Where settings that you do not give come from. The defaults shown are paper's."
    )
    steps: int = setting(
        20_000,
        f"Length of training. With change_at, {RELEARNING_STEPS} more than that unless given.",
        low=0,
        high=100_000_000,
    )
    change_at: int = inherited(GoalChange, "change_at", 0)
    test_every: int = setting(
        2000, "Steps between tests from the 16 test starts.", low=1, high=100_000_000
    )
    lyapunov: bool = setting(False, "Measure the largest Lyapunov exponents at each test.")

    @model_validator(mode="after")
    def _schedule_is_possible(self) -> Self:
        if "steps" not in self.model_fields_set:
            return self
        if self.change_at and self.change_at >= self.steps:
            raise ValueError(
                f"change_at ({self.change_at}) is not before the end ({self.steps} steps), so the "
                "goal would never move; give more steps"
            )
        if self.steps > MAX_TESTS * self.test_every:
            raise ValueError(f"that would be over {MAX_TESTS} tests a run; raise test_every")
        return self

    @property
    def tests(self) -> list[int]:
        """The numbers of steps after which a test is made."""
        return sorted({*range(0, self.steps, self.test_every), self.change_at, self.steps})

    @property
    def goal(self) -> Goal:
        return Goal(change_at=self.change_at)


class SweptSettings(Td3Settings):
    """The learner's settings, with any number of values of g."""

    g: list[float] = setting(  # type: ignore[assignment]
        [Td3Settings().g],
        "Spectral radii of the reservoir, such as 0.8 2.2 5. Each is run with every seed.",
    )

    @field_validator("g", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        values = value.split() if isinstance(value, str) else value
        values = list(values) if isinstance(values, Iterable) else [values]
        if not values:
            raise ValueError("give at least one value")
        return values

    def split(self) -> tuple[Td3Settings, list[float]]:
        """The settings with the first value of g, and all the values if any was given."""
        given = self.model_dump(exclude_unset=True)
        values = list(dict.fromkeys(given.pop("g", [])))
        each = [Td3Settings.checked(given | {"g": g}) for g in values]
        return each[0] if each else Td3Settings.checked(given), values


def with_preset(task: GoalSettings, learner: Td3Settings) -> tuple[GoalSettings, Td3Settings]:
    """Fills in, from the preset, every setting that was not given."""
    if task.lyapunov and learner.actor != "reservoir":
        raise UserError(f"lyapunov needs a reservoir, and actor is {learner.actor}; drop one.")
    if task.preset == "tuned":
        steps, values = TUNED_STEPS, TUNED
    else:
        steps, values = task.steps, {} if learner.has_readout else PAPER_MLP
    if "steps" not in task.model_fields_set:
        task = task.changed(steps=task.change_at + RELEARNING_STEPS if task.change_at else steps)
    return task, Td3Settings.checked(values | learner.model_dump(exclude_unset=True))

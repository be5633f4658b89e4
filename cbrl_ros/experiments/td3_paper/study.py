"""Which agents the paper's figures need at each scale, and their runs, shared between figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.experiments.findings import Request
from cbrl_ros.experiments.goal.runs import GoalResult, Sweep
from cbrl_ros.experiments.goal.settings import GoalSettings, with_preset
from cbrl_ros.learning.td3.settings import Td3Settings

Variant = Literal["goal", "change", "long"]
THOUSANDS_OF_STEPS: dict[Variant, int] = {"goal": 20, "change": 50, "long": 200}
PAPER_G = 2.2


class Setup(NamedTuple):
    """`change` moves the goal after 20,000 steps, and `long` is the same run carried further."""

    task: Variant
    g: float = PAPER_G
    actor: str = "reservoir"

    @property
    def label(self) -> str:
        names = {"mlp": "MLP, no noise", "mlp-noise": "ordinary TD3", "random": "random layer"}
        return names.get(self.actor, f"reservoir, g = {self.g:g}")


CBRL = Setup("goal")
ORDERED = Setup("goal", 0.8)
STRONG = Setup("goal", 5.0)
MLP = Setup("goal", actor="mlp")
ORDINARY = Setup("goal", actor="mlp-noise")
RANDOM = Setup("goal", actor="random")
CHANGE = Setup("change")
STRONG_CHANGE = Setup("change", 5.0)
RANDOM_CHANGE = Setup("change", actor="random")
HEADLINES = (CBRL, ORDERED, MLP, ORDINARY, CHANGE)


@dataclass(frozen=True)
class Scale:
    thousand: int  # the steps that stand for a thousand of the paper's
    headline_seeds: int
    other_seeds: int
    radii: dict[Variant, Sequence[float]]


SCALES = {
    "trial": Scale(
        10, 2, 2, {"goal": (0.8, 1.6, 2.2, 12.0), "change": (2.2, 3.0, 12.0), "long": (12.0,)}
    ),
    "default": Scale(
        1000,
        100,
        25,
        {
            "goal": (0.0, 0.8, 1.2, 1.6, 2.2, 3.0, 5.0, 8.0, 12.0),
            "change": (1.2, 1.6, 2.2, 3.0, 5.0, 12.0),
            "long": (2.2, 5.0, 12.0),
        },
    ),
    "paper": Scale(
        1000, 100, 100, dict.fromkeys(THOUSANDS_OF_STEPS, tuple(k / 5 for k in range(61)))
    ),
}


class Sweeps:
    def __init__(self, request: Request) -> None:
        self._scale, self._seeds = SCALES[request.scale], request.seeds
        self._runs: dict[tuple[Setup, int], GoalResult] = {}
        self.change_at = self._scale.thousand * THOUSANDS_OF_STEPS["goal"]

    def against_g(self, task: Variant) -> list[Setup]:
        return [Setup(task, g) for g in self._scale.radii[task]]

    def seeds(self, setup: Setup) -> Sequence[int]:
        scale = self._scale
        return self._seeds or range(
            scale.headline_seeds if setup in HEADLINES else scale.other_seeds
        )

    def tests(self, task: Variant) -> list[int]:
        last = THOUSANDS_OF_STEPS[task]
        thousands = {*range(0, min(last, THOUSANDS_OF_STEPS["change"]) + 1, 2), last}
        return sorted({*(self._scale.thousand * k for k in thousands), *self.paths_at(task)})

    def paths_at(self, task: Variant) -> list[int]:
        thousands = range(0, 21, 4) if task == "goal" else range(0, 51, 5)
        return [self._scale.thousand * k for k in thousands]

    def task(self, task: Variant, lyapunov: bool = False) -> GoalSettings:
        change_at = 0 if task == "goal" else self.change_at
        return GoalSettings(steps=self.tests(task)[-1], change_at=change_at, lyapunov=lyapunov)

    def jobs(self, setups: Iterable[Setup], lyapunov: bool) -> dict[tuple[Variant, str], Sweep]:
        """One for each task and actor. A long run also serves as the short one."""
        wanted = dict.fromkeys((setup, seed) for setup in setups for seed in self.seeds(setup))
        agents: dict[tuple[Variant, str], list[tuple[int, float]]] = {}
        for setup, seed in wanted:
            if not (setup.task == "change" and (setup._replace(task="long"), seed) in wanted):
                agents.setdefault((setup.task, setup.actor), []).append((seed, setup.g))
        return {
            (task, actor): Sweep(
                *with_preset(
                    self.task(task, lyapunov and (task, actor) == ("goal", "reservoir")),
                    Td3Settings.checked({"actor": actor}),
                ),
                group,
                self.tests(task),
                shown=self.seeds(CBRL)[0],
                paths_at=self.paths_at(task),
            )
            for (task, actor), group in agents.items()
        }

    def add(self, task: Variant, actor: str, runs: Iterable[GoalResult]) -> None:
        for run in runs:
            self._runs[Setup(task, run.g, actor), run.seed] = run
            if task == "long":
                self._runs[Setup("change", run.g, actor), run.seed] = run

    def first(self, setup: Setup) -> GoalResult:
        """The run that is drawn: that of the first seed, however it went."""
        return self._runs[setup, self.seeds(setup)[0]]

    def values(self, setup: Setup, measure: str) -> Floats:
        """One of the arrays of `GoalResult` for each seed, as (seeds, tests, ...)."""
        tests = len(self.tests(setup.task))
        runs = (self._runs[setup, seed] for seed in self.seeds(setup))
        return np.array([getattr(run, measure)[:tests] for run in runs])

    def last(self, setup: Setup, measure: str) -> Floats:
        return self.values(setup, measure)[:, -1]

    def from_change(self, setup: Setup, measure: str) -> Floats:
        """From the last test before the goal moves."""
        return self.values(setup, measure)[:, self.tests(setup.task).index(self.change_at) :]

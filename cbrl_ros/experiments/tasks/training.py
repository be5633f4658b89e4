"""Training agents on any task, in blocks that carry on exactly after a kill."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.task_agents import GOING_ON_PACE, Design, TaskAgents
from cbrl_ros.control.task_policy import TaskPolicy
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.goal.settings import MAX_AGENT_BYTES, agent_bytes
from cbrl_ros.experiments.tasks.settings import Training
from cbrl_ros.experiments.workers import block_count, local_cores, on_this_machine
from cbrl_ros.files import write_atomically
from cbrl_ros.learning.td3.kernels import one_core
from cbrl_ros.learning.td3.learner import check_device
from cbrl_ros.progress import Advance, progress_bar
from cbrl_ros.sim.goal_task import Outcome

STRETCH = 100
CHECKPOINT_S = 10.0
CHECKPOINT_SHARE = 0.03  # of the time, at most
BLOCK_BYTES, MAX_BLOCK = 1e9, 10
LAST_PACE = 0.05


class Task(Protocol):
    """One copy for each seed. An episode that ends starts again at once."""

    def observe(self) -> Floats: ...
    def step(self, action: Floats) -> Outcome: ...


@dataclass(frozen=True)
class Course:
    """`test(agents, steps)` gives each agent's score. `repeatable` tasks answer the same actions
    in the same way, so that after a kill those bring them back to where they were.
    """

    design: Design
    training: Training
    begin: Callable[[Sequence[int]], AbstractContextManager[Task]]
    test: Callable[[TaskAgents, int], Floats]
    repeatable: bool = True
    can_go_on: bool = False

    def __post_init__(self) -> None:
        check_device(self.design.settings)
        if self.agent_bytes > MAX_AGENT_BYTES:
            raise UserError(
                f"One agent would need {self.agent_bytes / 1e9:.0f} GB, and the limit is "
                f"{MAX_AGENT_BYTES / 1e9:.0f}; lower buffer_size, steps or the networks' sizes."
            )

    @property
    def agent_bytes(self) -> int:
        settings, scaling, steps = self.design.settings, self.design.scaling, self.training.steps
        observations = 2 * scaling.inputs * min(steps, settings.buffer_size)
        return agent_bytes(settings, steps) + 4 * (
            observations + steps * scaling.lowest_action.size
        )

    def pace(self, step: int) -> float:
        """The share of the learning rates, which falls in the second half."""
        falling = min(1.0, LAST_PACE + 2 * (1 - step / self.training.steps))
        return falling * (GOING_ON_PACE if self.design.start else 1.0)


@dataclass(frozen=True)
class Run:
    """One seed's tests. The times are its block's up to each test, without the tests' own."""

    seed: int
    steps: list[int]
    scores: list[float]
    wall_s: list[float]
    cpu_s: list[float]
    policy: TaskPolicy | None  # None with a reservoir or an actor of your own

    @property
    def score(self) -> float:
        return self.scores[-1]


def train(
    course: Course, seeds: Sequence[int], work: Path | None, workers: int | None
) -> list[Run]:
    """Checkpoints go into `work`, and training carries on from those that are there."""
    workers = 1 if course.design.settings.device == "cuda" else workers or local_cores()
    size = min(max(BLOCK_BYTES // course.agent_bytes, 1), MAX_BLOCK)
    # A block that has a checkpoint stays together, whatever the number of workers is now.
    blocks = [np.load(path)["seeds"].tolist() for path in work.glob("*.npz")] if work else []
    begun = set(chain(*blocks))
    fresh = [seed for seed in seeds if seed not in begun]
    count = block_count(len(fresh), size, workers)
    blocks += [fresh[first::count] for first in range(count)]
    with progress_bar("Training", len(seeds) * course.training.steps or 1) as advance:
        finished = on_this_machine(partial(_train_block, course, work), blocks, workers, advance)
        runs = {run.seed: run for _, block in finished for run in block}
    return [runs[seed] for seed in seeds]


def _train_block(
    course: Course, work: Path | None, seeds: list[int], advance: Advance
) -> list[Run]:
    checkpoint = work / f"from-{seeds[0]}.npz" if work else None
    with one_core(), course.begin(seeds) as task:
        return _Block(course, task, seeds, checkpoint).run(advance)


class _Block:
    def __init__(
        self, course: Course, task: Task, seeds: list[int], checkpoint: Path | None
    ) -> None:
        self._course, self._seeds, self._checkpoint = course, seeds, checkpoint
        self._spent, self._since = np.zeros(2), _clocks()
        self._agents, self._task = TaskAgents(course.design, seeds), task
        bounds = course.design.scaling.lowest_action
        self._actions = np.empty((course.training.steps, len(seeds), bounds.size), bounds.dtype)
        self._step = 0
        self._tests: list[list[float]] = []  # rows of wall time, CPU time and each score
        self._next_save = time.monotonic() + CHECKPOINT_S
        if checkpoint and checkpoint.exists():
            self._restore(dict(np.load(checkpoint)))
        else:
            self._agents.start(self._task.observe())

    def run(self, advance: Advance) -> list[Run]:
        course, count = self._course, len(self._seeds)
        tested, left = (
            course.training.tested_steps,
            course.training.tested_steps[len(self._tests) :],
        )
        advance(self._step * count)
        for test in left:
            while self._step < test:
                advance(self._train(min(STRETCH - self._step % STRETCH, test - self._step)) * count)
                if time.monotonic() > self._next_save:
                    self._save(self._agents.learner.state)
            self._spent += _clocks() - self._since
            self._tests.append([*self._spent, *course.test(self._agents, test)])
            self._since = _clocks()
        if left:
            self._save(self._agents.brief_state)
        wall, cpu, *scores = np.transpose(self._tests).tolist()
        own_code = course.design.has_own_code
        policies = [None] * count if own_code else self._agents.policies(course.can_go_on)
        rows = zip(self._seeds, scores, policies, strict=True)
        return [Run(seed, tested, own, wall, cpu, policy) for seed, own, policy in rows]

    def _train(self, steps: int) -> int:
        agents, training = self._agents, self._course.training
        warming_up = self._step < min(training.warmup_steps, training.steps // 5)
        agents.set_pace(self._course.pace(self._step), critics_only=warming_up)
        for step in range(self._step, self._step + steps):
            self._actions[step] = action = agents.act()
            agents.learn(*self._task.step(action))
        self._step += steps
        return steps

    def _save(self, state: Callable[[], dict[str, Any]]) -> None:
        if self._checkpoint is None:
            return
        began, content = time.monotonic(), BytesIO()
        own: dict[str, Any] = {
            "seeds": self._seeds,
            "actions": self._actions[: self._step],
            "observation": self._task.observe(),
            "tests": self._tests,
            "spent": self._spent + _clocks() - self._since,
        }
        np.savez(content, **state() | own)
        write_atomically(self._checkpoint, content.getvalue())
        now = time.monotonic()
        self._next_save = now + max(CHECKPOINT_S, (now - began) / CHECKPOINT_SHARE)

    def _restore(self, saved: dict[str, Any]) -> None:
        self._agents.learner.restore(saved)
        self._step, self._tests = len(saved["actions"]), saved["tests"].tolist()
        self._actions[: self._step] = saved["actions"]
        if self._step < self._course.training.steps:
            for action in saved["actions"] if self._course.repeatable else ():
                self._task.step(action)
            if not np.array_equal(self._task.observe(), saved["observation"]):
                self._agents.start(self._task.observe())
        self._spent, self._since = saved["spent"], _clocks()


def _clocks() -> Floats:
    return np.array([time.perf_counter(), time.process_time()])

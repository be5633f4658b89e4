"""Some seeds of a run, trained side by side, and their checkpoints.

A checkpoint is an .npz archive of plain arrays. The last one is the block's result.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats, grouped, npz_bytes, parts_of
from cbrl_ros.control.agent import Agent, Rollout

VERSION = 2
CHECKPOINT_S, LONGEST_CHECKPOINT_S = 10.0, 25.0
CHECKPOINT_SHARE = 0.03  # of the time, unless they would then be further apart than the longest
PROGRESS_S = 0.1
Test = Callable[[Agent, int], Sequence[Mapping[str, Any]]]


@dataclass(frozen=True)
class Run:
    """`agent`, with all its seeds, steps through its task and learns in the first steps.

    After each number of steps in `tests`, `test(agent, steps)` gives each seed's measures. A run
    with no tests is scored by its history.
    """

    agent: Agent
    steps: int
    learning_steps: int
    tests: Sequence[int] = ()
    test: Test = lambda _agent, _steps: ()
    keeps_policies: bool = True

    @property
    def driving_steps(self) -> int:
        return self.steps - self.learning_steps

    def identity(self) -> list[object]:
        schedule = [self.steps, self.learning_steps, list(self.tests)]
        return [self.agent.task.identity(), self.agent.identity(), *schedule]


@dataclass
class Block:
    run: Run
    rows: list[int]  # places among the agent's seeds
    checkpoints: bool  # whether to make any before the last
    saved: bytes | None = None


def work_on(block: Block, stopping: Callable[[], bool]) -> Iterator[tuple[int, bytes | None]]:
    """Yields the steps done so far, and now and then a checkpoint with them."""
    if not stopping():
        with Rollout.of(block.run.agent.for_rows(block.rows)) as rollout:
            yield from _Progress(block, rollout).work(stopping)


class _Progress:
    def __init__(self, block: Block, rollout: Rollout) -> None:
        self._block, self._rollout, self._run = block, rollout, block.run
        self._history = rollout.history = rollout.agent.task.history(
            rollout.environment, len(block.rows), block.run.steps
        )
        self._measures: dict[str, list[Any]] = defaultdict(list)  # by ROW.NAME
        self._spent, self._since = np.zeros(2), _clocks()
        if block.saved:
            self._restore(np.load(BytesIO(block.saved)))

    def work(self, stopping: Callable[[], bool]) -> Iterator[tuple[int, bytes | None]]:
        run, rollout = self._run, self._rollout
        next_report, next_save = 0.0, time.monotonic() + CHECKPOINT_S
        while self._tests_left or rollout.step < run.steps:
            end = (*self._tests_left, run.steps)[0]
            if rollout.step < end:
                rollout.advance(end, run.learning_steps)
            else:
                self._test()
            if (now := time.monotonic()) > next_save and self._block.checkpoints:
                yield rollout.step, self._checkpoint()
                pause = (time.monotonic() - now) / CHECKPOINT_SHARE
                next_save = now + min(max(pause, CHECKPOINT_S), LONGEST_CHECKPOINT_S)
            if now >= next_report:
                next_report = now + PROGRESS_S
                if stopping():
                    break
                yield rollout.step, None
        yield rollout.step, self._checkpoint()

    @property
    def _tests_left(self) -> Sequence[int]:
        return self._run.tests[len(self._measures.get("0.wall_s", ())) :]

    def _test(self) -> None:
        """The times are the block's, without those of its tests."""
        self._spent = wall, cpu = self._spent + _clocks() - self._since
        for row, measures in enumerate(self._run.test(self._rollout.agent, self._rollout.step)):
            for name, value in {**measures, "wall_s": wall, "cpu_s": cpu}.items():
                self._measures[f"{row}.{name}"].append(value)
        self._since = _clocks()

    def _checkpoint(self) -> bytes:
        run, rollout, agent = self._run, self._rollout, self._rollout.agent
        done = rollout.step == run.steps and not self._tests_left
        policies = agent.policies() if run.keeps_policies and agent.has_policy else []
        return npz_bytes(
            {"version": VERSION, "rows": self._block.rows, "step": rollout.step, "done": done}
            | {"spent": self._spent + _clocks() - self._since}
            | {"observation": rollout.environment.observe()}
            | grouped(
                tests=self._measures,
                policy={str(k): np.frombuffer(p.to_bytes(), "u1") for k, p in enumerate(policies)},
                agent={} if done else agent.state(),
                history={} if done and run.tests else self._history.arrays(rollout.step),
            )
        )

    def _restore(self, saved: Mapping[str, Any]) -> None:
        rollout = self._rollout
        rollout.agent.restore(parts_of(saved, "agent"))
        rollout.step = int(saved["step"])
        self._history.resume(parts_of(saved, "history"))
        same_place = np.array_equal(rollout.environment.observe(), saved["observation"])
        if not (rollout.step and same_place):
            rollout.agent.interrupt()
        self._measures.update({k: list(v) for k, v in parts_of(saved, "tests").items()})
        self._spent, self._since = saved["spent"], _clocks()


def _clocks() -> Floats:
    return np.array([time.perf_counter(), time.process_time()])

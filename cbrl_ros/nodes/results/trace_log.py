"""Builds a run's `Trace` from its steps. It is kept on disk, so memory stays flat."""

from array import array
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from cbrl_ros.control.agent import Agent
from cbrl_ros.control.topics import SimState
from cbrl_ros.nodes.results.steps import Step
from cbrl_ros.robot.jumps import jumped
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import Trace
from cbrl_ros.worlds.world import World

COLUMNS = 9


class TraceLog:
    """One row for each control period that the learner drove, however uneven the steps were."""

    def __init__(self, folder: str, profile: Profile) -> None:
        self._profile = profile
        self._file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115 (lives as the log does)
        self._kept = 0
        self._last: tuple[Step, SimState] | None = None
        self.touching = self._stopped = False
        self.rows = self.learning_rows = 0

    def add(self, step: Step, state: SimState) -> None:
        """A step completes the one before it, by telling how that one ended."""
        last, self._last = self._last, (step, state)
        if last is None:
            return
        before, start = last
        self.touching |= bool(state.touching)
        self._stopped |= bool(step.stopped)
        periods = round(step.elapsed) - self.rows
        source = step if step.pilot else before
        signals = source.signals._replace(penalty=before.signals.penalty)
        move = np.array([state.x - start.x, state.y - start.y])
        if jumped(move, periods * self._profile.period, self._profile.max_wheel_speed):
            move[:] = 0  # spread over several rows, it would look like driving
        for period in range(periods):
            x, y = [start.x, start.y] + move * period / periods
            row = [x, y, start.yaw, self.touching, self._stopped]
            row += [signals.penalty, signals.reward, signals.value, signals.exploration]
            if self._kept == self.rows + period:
                self._keep(array("f", row).tobytes())
            self._stopped = False
        if periods > 0:
            self.touching = False
            self.rows += periods
            if source.learning:
                self.learning_rows = self.rows

    @property
    def has_begun(self) -> bool:
        return self.rows > 0

    def write(
        self,
        folder: Path,
        agent: Agent,
        world: World | None,
        facts: dict[str, Any],
        walls: Any = None,
    ) -> str:
        """Gives the result in words."""
        # Late, so that its memory is not taken while the robot drives.
        from cbrl_ros.report.run_page import describe, write_run_results

        traces, discount = {agent.seeds[0]: self.trace()}, getattr(agent.settings, "discount", 0)
        scored = (traces, self.learning_rows, discount)
        return describe(
            write_run_results(folder, world, self._profile, *scored, facts, walls), self._profile
        )

    def trace(self) -> Trace:
        self._file.seek(0)
        rows = np.frombuffer(self._file.read(), np.float32, self._kept * COLUMNS)
        rows = rows.reshape(-1, COLUMNS)
        touching, stopped, penalty, reward, value, exploration = rows[:, 3:].T
        return Trace(rows[:, :3], touching > 0, stopped > 0, penalty, reward, value, exploration)

    def _keep(self, row: bytes) -> None:
        """A full disk ends the trace at its last whole row. It does not end the run."""
        with suppress(OSError):
            self._kept += self._file.write(row) == len(row)

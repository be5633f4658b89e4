"""Builds a run's `Trace` from the critic's steps. It is kept on disk, so memory stays flat."""

from array import array
from contextlib import suppress
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import numpy as np

from cbrl_ros.control.topics import CriticStep, SimState
from cbrl_ros.robot.jumps import jumped
from cbrl_ros.robot.profile import Profile

if TYPE_CHECKING:
    from cbrl_ros.sim.scoring import Trace

COLUMNS = 9


class TraceLog:
    """One row for each control period that the learner drove, however uneven the steps were."""

    def __init__(self, folder: str, profile: Profile) -> None:
        self._profile = profile
        self._file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115 (lives as the log does)
        self._kept = 0
        self._last: tuple[CriticStep, SimState] | None = None
        self.touching = self._stopped = False
        self.rows = self.learning_rows = 0

    def add(self, step: CriticStep, state: SimState) -> None:
        """A step completes the one before it, by telling how that one ended."""
        last, self._last = self._last, (step, state)
        if last is None:
            return
        before, start = last
        self.touching |= bool(state.touching)
        self._stopped |= bool(step.given.stopped)
        periods = round(step.given.elapsed) - self.rows
        signals = before.signals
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
            if before.given.learning:
                self.learning_rows = self.rows

    def trace(self) -> "Trace":
        from cbrl_ros.sim.scoring import Trace  # brings SciPy, which would slow the node's start

        self._file.seek(0)
        rows = np.frombuffer(self._file.read(), np.float32, self._kept * COLUMNS)
        rows = rows.reshape(-1, COLUMNS)
        touching, stopped, penalty, reward, value, exploration = rows[:, 3:].T
        return Trace(rows[:, :3], touching > 0, stopped > 0, penalty, reward, value, exploration)

    def _keep(self, row: bytes) -> None:
        """A full disk ends the trace at its last whole row. It does not end the run."""
        with suppress(OSError):
            self._kept += self._file.write(row) == len(row)

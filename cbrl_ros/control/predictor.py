"""The ranges at the moment when the next command will take effect."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from cbrl_ros.arrays import Floats
from cbrl_ros.control.mirror import ACTION_SIGNS
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.delay_line import DelayLine
from cbrl_ros.learning.readout import SOLVE_STEPS, Ridge
from cbrl_ros.learning.reservoir import EchoStateNetwork
from cbrl_ros.robot.profile import Profile

LONGEST_DELAY_S = 1.0
SHORTEST_HORIZON = 2  # steps; so that what a prompt robot learns serves a late one too


def predictor_shapes(tuning: EsnTuning, sensors: int) -> dict[str, tuple[int, ...]]:
    """Those of one seed's `Predictor.arrays`."""
    neurons, size = tuning.predictor_neurons, tuning.predictor_neurons + sensors
    return {
        "recurrent": (neurons, neurons),
        "sensory": (sensors + 2, neurons),
        "motor": (2, neurons),
        "bias": (1, neurons),
        "readout": (size, sensors),
        "moments": (size, size + sensors),
    }


class Predictor:
    """Δs = [tanh(d + m Wₘ), s] W,  with d = x W + s Wₛ + b,  x ← tanh(d)

    An echo state network answers how the ranges s change if the robot makes the move m. It learns
    from moves that are over, and is asked about the commands that are still on their way.
    """

    def __init__(
        self,
        profile: Profile,
        settings: LearnerSettings,
        seeds: Sequence[int],
        tuning: EsnTuning,
        mirrors: Floats,
    ) -> None:
        """`mirrors` has a matrix for the ranges as they are, and may have one for their image."""
        self._profile, self._mirrors, self._signs = profile, mirrors, ACTION_SIGNS[: len(mirrors)]
        count, sensors, neurons = len(seeds), profile.sensor_count, tuning.predictor_neurons
        self.reservoir = EchoStateNetwork.draw(
            seeds,
            neurons=neurons,
            connectivity=settings.connectivity,
            spectral_radius=settings.spectral_radius,
            input_scales=[settings.range_gain] * (sensors + 2),
            action_scales=[tuning.move_gain] * 2,
            bias_scale=settings.bias_gain,
        )
        self._readout = Ridge(count, neurons + sensors, sensors, tuning.predictor_ridge)
        self._kept = np.exp(-SOLVE_STEPS * profile.period / settings.memory_time)
        # A move is (ahead in sensor ranges, turn in radians), counted up from the start.
        ahead, turn = 1 / profile.sensor_reach, 1 / profile.wheel_separation
        self._move_of_wheels = profile.period * np.array([[ahead, -turn], [ahead, turn]])
        self._longest = round(LONGEST_DELAY_S * profile.control_rate)
        self._sent = DelayLine(np.zeros((count, 2)), self._longest)
        self._state: Floats = np.zeros((count, len(mirrors), neurons))
        self._drives = np.zeros((self._longest + 1, *self._state.shape), np.float32)
        self._nearness = np.zeros((self._longest + 1, count, len(mirrors), sensors))
        self._shown = np.zeros((self._longest + 1, count, 2))
        self._wheels: Floats = np.zeros((count, 2))
        self._periods: Floats = np.zeros((count, 1))
        self._rows = np.arange(count)
        self._steps = self._unbroken = 0

    def arrays(self) -> dict[str, NDArray]:
        readout = {"readout": self._readout.weights, "moments": self._readout.moments}
        return vars(self.reservoir) | readout

    def restore(self, arrays: Mapping[str, NDArray]) -> None:
        self.reservoir = EchoStateNetwork.of(arrays)
        self._readout.weights, self._readout.moments = arrays["readout"], arrays["moments"]

    def follow(self, wheels: Floats, delay: Floats | float) -> None:
        """The next ranges come one period, at these wheel speeds, after the last."""
        self._wheels, self._unbroken = wheels, self._unbroken + 1
        self._periods[:, 0] = np.minimum(delay * self._profile.control_rate, self._longest)

    def interrupt(self) -> None:
        self._unbroken = 0

    def step(self, ranges: Floats, learning: bool) -> Floats:
        """With no delay, it gives `ranges` back."""
        self._steps += 1
        reach, now = self._profile.sensor_reach, self._steps % len(self._shown)
        sent = self._sent.past[0] + (self._wheels[:, None] @ self._move_of_wheels)[:, 0]
        self._sent.push(sent)
        shown = self._shown[now] = self._sent.at(self._periods)
        nearness = self._nearness[now] = self._mirrored((1 - ranges / reach)[:, None])
        moved = (shown - self._shown[now - 1])[:, None] * self._signs
        inputs = np.concatenate([nearness, moved], axis=2)
        drive = self._drives[now] = self.reservoir.drive(self._state, inputs)
        self._state = np.tanh(drive)
        if learning:
            self._learn(now)
        share = (2 * self._periods - 0.5).clip(0, 1)
        if not share.any():
            return ranges
        changes = self._features(drive, sent - shown, nearness) @ self._readout.weights
        predicted: Floats = ranges - share * reach * self._mirrored(changes).mean(axis=1)
        return predicted.clip(0, reach)

    def _learn(self, now: int) -> None:
        horizon = np.maximum(np.rint(self._periods[:, 0]).astype(int), SHORTEST_HORIZON)
        then = (now - horizon) % len(self._shown), self._rows
        before, move = self._nearness[then], self._shown[now] - self._shown[then]
        features = self._features(self._drives[then], move, before)
        whole = horizon <= self._unbroken
        self._readout.add(features * whole[:, None, None], self._nearness[now] - before)
        # Not in the steps in which the critic solves its own.
        if self._steps % SOLVE_STEPS == SOLVE_STEPS // 2 - 1:
            self._readout.solve(self._kept)

    def _features(self, drive: Floats, move: Floats, nearness: Floats) -> Floats:
        moved = self.reservoir.respond(drive, move[:, None] * self._signs)
        return np.concatenate([moved, nearness], axis=2)

    def _mirrored(self, values: Floats) -> Floats:
        return (values[:, :, None] @ self._mirrors)[:, :, 0]

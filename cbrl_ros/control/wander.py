"""The slow chaotic steering that keeps a robot from repeating one lap."""

from typing import Any

import numpy as np

from cbrl_ros.arrays import Flags, Floats


class Wander:
    """Smoothed chaos. It is small just after a penalty was predicted, whose cause may now be out
    of sight, and large after a long run of them, so that a cramped lap is left.

    `gains` are the actor's; EsnTuning explains them.
    """

    def __init__(self, count: int) -> None:
        self.drift, self._alarm, self._mean_urgency, self._mean_turn = np.zeros((4, count))
        self._full_square: Floats | None = None

    def step(self, chaos: Floats, value: Floats, gains: Any) -> None:
        self._gains = gains
        self.drift += (chaos - self.drift) / gains.drift_steps
        if self._full_square is None:
            self._full_square = np.full(len(chaos), gains.first_full_drift**2)
        square = (gains.full_deviations * self.drift) ** 2
        self._full_square += gains.drift_adaptation * (square - self._full_square)
        direction = (self.drift / np.sqrt(self._full_square)).clip(-1, 1)
        decayed = gains.alarm_decay**gains.time_scale * self._alarm
        self._alarm = np.fmax(decayed, np.minimum(-value - gains.alarm_floor, 1))
        heeded = np.maximum(1 - self._mean_urgency / gains.alarm_cutoff, 0)
        share = np.minimum(gains.least_share + self._mean_urgency / gains.full_urgency, 1)
        share /= 1 + gains.alarm_damping * self._alarm * heeded
        turn = share * (direction - gains.mean_turn_gain * self._mean_turn)
        self._mean_turn += (turn - self._mean_turn) / gains.mean_turn_steps
        self._turn = gains.wander * turn
        self._against = gains.gradient_damping * np.sign(turn) / gains.time_scale

    def turn(self, urgency: Floats, gradient: Floats) -> Floats:
        """`gradient` is that of the critic's value, by the turn."""
        resistance = np.maximum(-gradient * self._against, 0)
        turn: Floats = self._turn / (1 + urgency * self._gains.urgency_damping + resistance)
        return turn

    def note_urgency(self, urgency: Floats, working: Flags) -> None:
        change = np.where(working, urgency - self._mean_urgency, 0.0)
        self._mean_urgency += change / self._gains.mean_urgency_steps

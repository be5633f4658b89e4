"""What the critic tells the actor in each control step."""

from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.landscape import Landscape

SIGNALS = 5
GAINS = 3


@dataclass(frozen=True)
class Outlook:
    value: Floats  # (robots,): discounted penalty foreseen if the last action is kept
    td_error: Floats  # (robots,): of the latest whole transition
    penalty: Floats  # (robots,): of the present ranges, 0 or below
    exploration: Floats  # (robots,): how much to explore, from 0 to 1
    faulty: Floats  # (robots,): 1 where the critic failed in this step and the robot must stop
    gains: Floats  # (robots, GAINS): the policy's cruise, speed gain and turn gain
    landscape: Landscape

    def pack(self) -> Floats:
        """One flat array for the first robot, to send on a topic."""
        signals = [self.value, self.td_error, self.penalty, self.exploration, self.faulty]
        land = self.landscape
        parts = [*signals, self.gains, land.drive, land.motor, land.readout]
        return np.concatenate([np.ravel(part[0]) for part in parts], dtype=float)

    @classmethod
    def unpack(cls, packed: Floats) -> "Outlook":
        neurons = (len(packed) - SIGNALS - GAINS - 1) // 4
        sizes = [1] * SIGNALS + [GAINS, neurons, 2 * neurons]
        value, td_error, penalty, exploration, faulty, gains, drive, motor, readout = np.split(
            np.asarray(packed, dtype=float), np.cumsum(sizes)
        )
        landscape = Landscape(drive[None], motor.reshape(1, 2, neurons), readout[None])
        return cls(value, td_error, penalty, exploration, faulty, gains[None], landscape)

"""What the critic tells the actor in each control step."""

from dataclasses import dataclass

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.landscape import Landscape

SIGNALS = ("value", "td_error", "penalty", "reward", "exploration", "faulty", "balance")
# The policy's settings that the actor goes by, so that loading one in the critic is enough.
GAINS = ("eagerness", "speed_gain", "turn_gain", "tolerance", "wander", "style_number")


@dataclass(frozen=True)
class Outlook:
    value: Floats  # (robots,): discounted penalty foreseen if the last action is kept
    td_error: Floats  # (robots,): of the latest whole transition
    penalty: Floats  # (robots,): of the present ranges, below 0 inside the penalty distance
    reward: Floats  # (robots,): what the critic learns to foresee; see Scaling.reward
    exploration: Floats  # (robots,): how much to explore, from 0 to 1
    faulty: Floats  # (robots,): 1 where the critic failed in this step and the robot must stop
    balance: Floats  # (robots,): of the wheels, as `traction` takes it
    gains: Floats  # (robots, GAINS)
    landscape: Landscape

    def pack(self) -> Floats:
        """One flat array for the first robot, to send on a topic."""
        land = self.landscape
        signals = [getattr(self, name) for name in SIGNALS]
        parts = [*signals, self.gains, land.drive, land.motor, land.readout]
        return np.concatenate([np.ravel(part[0]) for part in parts], dtype=float)

    @classmethod
    def unpack(cls, packed: Floats) -> "Outlook":
        neurons = (len(packed) - len(SIGNALS) - len(GAINS) - 1) // 4
        sizes = [1] * len(SIGNALS) + [len(GAINS), neurons, 2 * neurons]
        *signals, gains, drive, motor, readout = np.split(
            np.asarray(packed, dtype=float), np.cumsum(sizes)
        )
        landscape = Landscape(drive[None], motor.reshape(1, 2, neurons), readout[None])
        named = dict(zip(SIGNALS, signals, strict=True))
        return cls(**named, gains=gains[None], landscape=landscape)

"""What the critic tells the actor in each control step."""

from collections import namedtuple
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.q_function import QFunction

SIGNALS = ("value", "td_error", "penalty", "reward", "exploration", "faulty")
ACTOR_SETTINGS = ("eagerness", "speed_gain", "turn_gain", "tolerance", "wander", "discount")
ACTOR_TUNING = ("climb_steps", "stall_steps", "drift_steps", "full_urgency", "wander_damping")
# The policy's numbers that the actor goes by, so that loading one in the critic is enough.
GAINS = (*ACTOR_SETTINGS, "time_scale", "turn_share", *ACTOR_TUNING)
ActorGains: Any = namedtuple("ActorGains", GAINS)  # type: ignore[misc]


@dataclass(frozen=True)
class CriticOutput:
    value: Floats  # (robots,): discounted penalty predicted if the last action is kept
    td_error: Floats  # (robots,): of the latest whole transition
    penalty: Floats  # (robots,): of the present ranges, below 0 inside the penalty distance
    reward: Floats  # (robots,): what the critic learns to predict; see AvoidRules.reward
    exploration: Floats  # (robots,): how much to explore, from 0 to 1
    faulty: Floats  # (robots,): 1 where the critic failed in this step and the robot must stop
    gains: Any  # ActorGains
    q_function: QFunction

    def pack(self) -> Floats:
        """One flat array for the first robot, to send on a topic."""
        q = self.q_function
        signals = [getattr(self, name)[0] for name in SIGNALS]
        return np.concatenate([signals, self.gains, q.drive[0], q.motor[0].ravel(), q.readout[0]])

    @classmethod
    def unpack(cls, packed: Floats) -> "CriticOutput":
        neurons = (len(packed) - len(SIGNALS) - len(GAINS) - 1) // 4
        sizes = [len(SIGNALS), len(GAINS), neurons, 2 * neurons]
        signals, gains, drive, motor, readout = np.split(
            np.asarray(packed, float), np.cumsum(sizes)
        )
        drive, motor = drive.astype(np.float32), motor.astype(np.float32)  # as they were
        q_function = QFunction(drive[None], motor.reshape(1, 2, neurons), readout[None])
        named = dict(zip(SIGNALS, signals[:, None], strict=True))
        return cls(**named, gains=ActorGains(*gains.tolist()), q_function=q_function)

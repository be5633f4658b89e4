"""How much weaker one wheel is than the other, learned from the critic's own errors."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.kinematics import MOST_LOSS

LARGEST_ERROR, STEEPEST = 0.5, 100.0
SLOPE_STEPS, LEAST_POWER = 300, 0.5
DOUBT = 0.06
PULL_NEAR, PULL_FAR = 0.03, 0.003


class Balance:
    """b ← b + rate [trust δ g / (⟨g²⟩ + c) - pull sign(b)],  with TD error δ and g = ∂J/∂b

    A balance that is wrong by ε makes δ ≈ ε g, so the regression of δ on g finds ε. The critic's
    own errors look like that too where g is small, hence c. Near 0 the `evidence` b is pulled
    back hard and counts for nothing, so that the `value` for equal wheels stays at exactly 0.
    """

    def __init__(self, evidence: Floats, rate: float) -> None:
        self._rate = rate
        self._power = np.ones_like(evidence)
        self.believe(evidence)

    def update(self, td_error: Floats, slope: Floats, trust: Floats) -> None:
        usable = (np.abs(slope) < STEEPEST) & np.isfinite(td_error)
        slope, error = np.where(usable, [slope, td_error.clip(-LARGEST_ERROR, LARGEST_ERROR)], 0.0)
        self._power += (slope**2 - self._power) / SLOPE_STEPS
        near = np.abs(self.evidence) < 2 * DOUBT
        pull = np.where(near, PULL_NEAR, PULL_FAR) * np.sign(self.evidence)
        change = trust * error * slope / (self._power + LEAST_POWER) - pull
        self.believe(self.evidence + self._rate * change)

    def believe(self, evidence: Floats) -> None:
        self.evidence: Floats = evidence.clip(-MOST_LOSS, MOST_LOSS)
        self.value: Floats = self.evidence * (np.abs(self.evidence) / DOUBT - 1).clip(0, 1)

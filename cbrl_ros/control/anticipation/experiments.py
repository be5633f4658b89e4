"""What sets the two experiments apart."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.control.anticipation.episodes import CRUISE, DISCOUNT, RUN_UP, AlleyEpisodes
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.robot.profile import Profile

DISCOUNT_STEP = 0.05
NEAREST = 0.6  # of the way from the sensors' blind distance to the penalty distance
PEAK_SPEED = 0.84  # of the top speed; for the default robot, a period of the paper's 30 steps
TRACKING_GAIN = 0.3
DEAD_BAND = 0.3  # in penalty distances
TIME_ALLOWED = 2  # an episode may last as long as this many straight drives to the wall


class Predicting(AlleyEpisodes):
    """Experiment 1. The robot swings to and fro, from out of sight of the wall into its penalty."""

    STARTS = (1.2,)
    FROZEN_EPISODES = 5
    MEMORY = 0.7  # lets go of what was learned under a smaller γ
    STOP_PENALTY = 0.0
    RETURNS_ITSELF = True

    def discount(self, episode: np.ndarray) -> Floats:
        return np.minimum(DISCOUNT_STEP * episode, DISCOUNT)

    @cached_property
    def _swing(self) -> Floats:
        """x in each step of one period, and at its end."""
        profile = self.profile
        far = self.STARTS[0] * profile.sensor_reach
        near = NEAREST * profile.penalty_distance + (1 - NEAREST) * profile.blind_distance
        steps = round(np.pi * (far - near) / (PEAK_SPEED * self.top_speed * profile.period))
        return -near - (far - near) * np.cos(np.linspace(0, np.pi, steps + 1)) ** 2

    def _drive(self) -> Floats:
        now, then = self._swing.take([self._steps, self._steps + 1], mode="clip")
        travel = then - now + TRACKING_GAIN * (now - self.alley.pose[:, 0])
        return self.alley.follow(travel / self.profile.period, self.top_speed)

    def _outcome(self) -> tuple[Flags, Flags]:
        timed_out = self._steps >= len(self._swing) - 1
        return np.zeros_like(timed_out), timed_out


class Turning(AlleyEpisodes):
    """Experiment 2. The robot sets off straight at the wall, and only the actor can turn it."""

    STARTS = (2.4, 4.0)
    FROZEN_EPISODES = len(STARTS)
    MEMORY = 1.0
    STOP_PENALTY = 4.0
    RETURNS_ITSELF = False

    _action: Floats | float = CRUISE

    def discount(self, episode: np.ndarray) -> Floats:
        return np.full(episode.shape, DISCOUNT)

    def _drive(self) -> Floats:
        return self.top_speed * np.where(self._steps[:, None] == 0, [CRUISE] * 2, self._action)

    def _take_gradient(self, value: Floats, gradient: Floats) -> None:
        self._action = next_action(self.settings, self.critic_input.action, value, gradient)

    def _outcome(self) -> tuple[Flags, Flags]:
        x, _, yaw = self.alley.reckoned.T
        too_long = self._steps * self._cruise_travel > -TIME_ALLOWED * self._start
        backed_out = x < self._start - RUN_UP * self.profile.sensor_reach / 2
        return np.abs(yaw) >= np.pi / 2, too_long | backed_out


def next_action(
    settings: AnticipationSettings, action: Floats, value: Floats, gradient: Floats
) -> Floats:
    """Equation 5 is a ← a - δ ∂Ĵ/∂a. Since U ≤ 0, that seeks the penalty.

    The corrected actor descends ½Ĵ² instead: a ← a + δ max(0, -Ĵ - dead band) ∂Ĵ/∂a. It only
    steers, since standing still would avoid every penalty.
    """
    change = settings.actor_rate * gradient
    if settings.actor != "mended":
        return np.clip(action + (change if settings.actor == "flipped" else -change), -1, 1)
    left, right = (action + np.maximum(-value - DEAD_BAND, 0)[:, None] * change).T
    steering = np.clip((right - left) / 2, -CRUISE, CRUISE)
    return np.stack([CRUISE - steering, CRUISE + steering], axis=1)


def make_experiment(
    profile: Profile, settings: AnticipationSettings, seeds: Sequence[int], speed_limit: float = 1.0
) -> AlleyEpisodes:
    kind = Predicting if settings.experiment == 1 else Turning
    return kind(profile, settings, seeds, speed_limit)

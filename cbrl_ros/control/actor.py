"""The actor: it follows the critic's action gradient, and chaos disturbs it."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats, pairs
from cbrl_ros.control.critic_output import CriticOutput
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.tuning import EsnTuning
from cbrl_ros.control.wander import Wander
from cbrl_ros.learning.exploration import Chaos, explore
from cbrl_ros.robot.kinematics import wheels_of_action
from cbrl_ros.robot.profile import Profile

STANDING = -0.6  # an action's speed: a fifth of the top


class Actor:
    """a ← clip(a + η [u G ∂J/∂a - (a - a₀)]),  u = max(-J - tolerance, 0)

    Where the critic predicts no penalty the urgency u is 0, and the action settles on a₀: ahead,
    with a slow chaotic wander. The more it predicts, the harder the actor climbs its value J.
    A climb that leaves the robot standing is at a local top, as in a corner, and chaos then steers.
    """

    def __init__(
        self, profile: Profile, settings: LearnerSettings, seeds: Sequence[int], tuning: EsnTuning
    ) -> None:
        self._top_speed = profile.driving_speed
        chaos = Chaos(tuning.chaos_gain, tuning.chaos_leak)
        self._explorer = explore(settings.exploration, seeds, 2, chaos)
        self.spread = settings.exploration_gain * np.array([1.0, tuning.turn_exploration])
        self._actions: Floats = np.zeros((len(seeds), 2))
        self._wander = Wander(len(seeds))
        self._stood = np.zeros(len(seeds))

    def act(self, critic: CriticOutput, ranges: Floats, rest: Floats | None = None) -> Floats:
        """Wanted wheel speeds (seeds, 2) in m/s. The ranges reach them only through the critic.

        `rest` (seeds, 2) is the a₀ of a robot that has somewhere to go. NaN leaves it as it is.
        """
        gains, chaos = critic.gains, next(self._explorer)
        turn = self._wander.turn(chaos[:, 1], critic.value, gains)
        own = pairs(np.full(len(turn), gains.eagerness), turn)
        rest = own if rest is None else np.where(np.isnan(rest), own, rest)
        # A shorter step changes the value less, though the same action is called for.
        climbing = pairs(gains.speed_gain, gains.turn_gain) / gains.time_scale
        actions = self._actions
        for _ in range(int(gains.climb_steps)):
            value, gradient = critic.q_function.at(actions)
            urgency = np.maximum(-value - gains.tolerance, 0)
            pull = urgency[:, None] * climbing * gradient - (actions - rest)
            actions = (actions + pull / (gains.climb_steps - 1)).clip(-1, 1)
        standing = (actions[:, 0] < STANDING) & (rest[:, 0] > STANDING)
        self._stood = np.where(standing, self._stood + 1, 0)
        stalled = self._stood * gains.time_scale > gains.stall_steps
        actions[stalled, 1] = np.sign(self._wander.drift[stalled])
        working = critic.faulty == 0
        self._actions = np.where(working[:, None], actions, 0.0)
        explored = (self._actions + critic.exploration[:, None] * self.spread * chaos).clip(-1, 1)
        wheels = wheels_of_action(explored, gains.turn_share, self._top_speed)
        return np.where(working[:, None], wheels, 0.0)

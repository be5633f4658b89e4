"""The actor: it follows the critic's action gradient, and chaos disturbs it."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats, pairs
from cbrl_ros.control.outlook import Outlook
from cbrl_ros.control.scaling import Scaling
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.wander import Wander
from cbrl_ros.learning.exploration import explore
from cbrl_ros.robot.profile import Profile

CLIMB_STEPS = 4
CLIMB_RATE = 0.34
MAX_URGENCY = 9.5
SPREAD = np.array([1.0, 0.16])  # of exploration, in speed and turn
STANDING, STALL_STEPS = -0.6, 12  # a speed, and how long it may last before chaos steers


class Actor:
    """a ← clip(a + η [u G ∂J/∂a - (a - a₀)]),  u = clip(-J - tolerance, 0, most)

    Where the critic foresees no trouble the urgency u is 0, and the action settles on a₀: ahead,
    with a slow chaotic wander. The more it foresees, the harder the actor climbs its value J.
    A climb that leaves the robot standing is at a local top, as in a corner, and chaos then steers.
    """

    def __init__(self, profile: Profile, settings: LearnerSettings, seeds: Sequence[int]) -> None:
        self._scaling = Scaling(profile)
        self._explorer = explore(settings.exploration, seeds, 2)
        self._spread = settings.exploration_gain * SPREAD
        self._actions: Floats = np.zeros((len(seeds), 2))
        self._wander = Wander(len(seeds), self._scaling.pace)
        self._stood = np.zeros(len(seeds))

    def act(self, outlook: Outlook, ranges: Floats) -> Floats:
        """Wanted wheel speeds (seeds, 2) in m/s. The ranges reach them only through the critic."""
        eagerness, speed_gain, turn_gain, tolerance, wander, style = outlook.gains.T
        chaos = next(self._explorer)
        self._wander.step(chaos[:, 1], outlook.value, wander, style)
        rest = pairs(eagerness, wander)
        # A shorter step changes the value less, though the same action is called for.
        gains = pairs(speed_gain, turn_gain) / self._scaling.pace
        actions = self._actions
        for _ in range(CLIMB_STEPS):
            value, gradient = outlook.landscape.at(actions)
            urgency = (-value - tolerance).clip(0, MAX_URGENCY)
            rest[:, 1] = self._wander.turn(urgency, gradient[:, 1])
            pull = urgency[:, None] * gains * gradient - (actions - rest)
            actions = (actions + CLIMB_RATE * pull).clip(-1, 1)
        self._stood = np.where(actions[:, 0] < STANDING, self._stood + 1, 0)
        stalled = self._stood * self._scaling.pace > STALL_STEPS
        actions[stalled, 1] = np.sign(self._wander.drift[stalled])
        sound = outlook.faulty == 0
        self._actions = np.where(sound[:, None], actions, 0.0)
        self._wander.felt(urgency, sound)
        explored = self._actions + outlook.exploration[:, None] * self._spread * chaos
        wheels = self._scaling.wheels(explored.clip(-1, 1), outlook.balance)
        return np.where(sound[:, None], wheels, 0.0)

"""The actor: it follows the critic's action gradient, and chaos disturbs it."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.outlook import Outlook
from cbrl_ros.control.scaling import Scaling
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.learning.exploration import explore
from cbrl_ros.robot.profile import Profile

CLIMB_STEPS = 4
CLIMB_RATE = 0.34
MAX_URGENCY = 9.5
SPREAD = np.array([1.0, 0.16])  # of exploration, in speed and turn
DRIFT_STEPS, FULL_DRIFT = 20, 0.45
UNEASE_STEPS, FULL_UNEASE = 100, 0.4
STANDING, STALL_STEPS = -0.6, 12  # a speed, and how long it may last before chaos steers
WANDER_AT_EASE = 0.23
CONCERN_FLOOR, CONCERN_FADING = 0.1, 0.85
WARINESS, FED_UP = 12.0, 0.21  # how much concern stills the wander, and the unease that ends that
ATTENTION = np.array([0.0, 2.7])  # how much urgency stills the resting speed and turn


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
        self._drift, self._concern, self._unease, self._stood = np.zeros((4, len(seeds)))

    def act(self, outlook: Outlook, ranges: Floats) -> Floats:
        """Wanted wheel speeds (seeds, 2) in m/s. The ranges reach them only through the critic."""
        eagerness, speed_gain, turn_gain, tolerance, wander = outlook.gains.T
        chaos = next(self._explorer)
        restlessness = self._restlessness(chaos[:, 1], outlook.value)
        rest = np.stack([eagerness, wander * restlessness], axis=1)
        # A shorter step changes the value less, though the same action is called for.
        gains = np.stack([speed_gain, turn_gain], axis=1) / self._scaling.pace
        actions = self._actions
        for _ in range(CLIMB_STEPS):
            value, gradient = outlook.landscape.at(actions)
            urgency = (-value - tolerance).clip(0, MAX_URGENCY)[:, None]
            pull = urgency * gains * gradient - (actions - rest / (1 + urgency * ATTENTION))
            actions = (actions + CLIMB_RATE * pull).clip(-1, 1)
        self._stood = np.where(actions[:, 0] < STANDING, self._stood + 1, 0)
        stalled = self._stood * self._scaling.pace > STALL_STEPS
        actions[stalled, 1] = np.sign(self._drift[stalled])
        sound = outlook.faulty == 0
        self._actions = np.where(sound[:, None], actions, 0.0)
        self._unease += np.where(sound, urgency[:, 0] - self._unease, 0.0) / UNEASE_STEPS
        explored = self._actions + outlook.exploration[:, None] * self._spread * chaos
        return np.where(sound[:, None], self._scaling.wheels(explored.clip(-1, 1)), 0.0)

    def _restlessness(self, chaos: Floats, value: Floats) -> Floats:
        """Smoothed chaos. It is small just after trouble was foreseen, whose cause may now be out
        of sight, and large after a long uneasy stretch, so that a cramped lap is left.
        """
        self._drift += (chaos - self._drift) / DRIFT_STEPS
        fading = self._scaling.discount(CONCERN_FADING)
        self._concern = np.fmax(fading * self._concern, np.minimum(-value - CONCERN_FLOOR, 1))
        wariness = WARINESS * self._concern * np.maximum(1 - self._unease / FED_UP, 0)
        size = np.minimum(WANDER_AT_EASE + self._unease / FULL_UNEASE, 1) / (1 + wariness)
        restlessness: Floats = size * (self._drift / FULL_DRIFT).clip(-1, 1)
        return restlessness

"""The actor: it follows the critic's action gradient, and chaos disturbs it."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control.outlook import Outlook
from cbrl_ros.control.scaling import Scaling
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.learning.exploration import explore
from cbrl_ros.robot.profile import Profile


class Actor:
    def __init__(self, profile: Profile, settings: LearnerSettings, seeds: Sequence[int]) -> None:
        self._scaling = Scaling(profile)
        self._explorer = explore(settings.exploration, seeds, 2)
        self._spread = settings.exploration_gain * np.array([0.66, 1.0])
        self._actions: Floats = np.zeros((len(seeds), 2))

    def act(self, outlook: Outlook, ranges: Floats) -> Floats:
        """Wanted wheel speeds (seeds, 2) in m/s. The ranges reach them only through the critic."""
        rest = np.stack([2 * outlook.gains[:, 0] - 1, np.zeros(len(ranges))], axis=1)
        actions = self._actions
        for _ in range(5):
            value, gradient = outlook.landscape.at(actions)
            urgency = np.clip(-value - 0.1, 0, 3)[:, None]
            pull = urgency * outlook.gains[:, 1:] * gradient - (actions - rest)
            actions = np.clip(actions + 0.15 * pull, -1, 1)
        self._actions = actions
        if outlook.exploration.any():
            offsets = outlook.exploration[:, None] * self._spread * next(self._explorer)
            actions = np.clip(actions + offsets, -1, 1)
        return np.where(outlook.faulty[:, None] > 0, 0.0, self._scaling.wheels(actions))

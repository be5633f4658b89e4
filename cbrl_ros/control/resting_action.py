"""What the ESN's actor does on a route while its critic predicts no penalty."""

from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats, pairs
from cbrl_ros.tasks.episodes import RobotState
from cbrl_ros.tasks.reach import Reach, seen_from_robot


class RestGains(NamedTuple):
    """They have no units, so they serve every robot. benchmarks/goal_gains.py searches them."""

    steering: float = 0.35  # the share of the bearing that it turns in a control period
    alignment: float = 5.0  # the higher, the more it turns on the spot before it drives
    approach: float = 1.2  # it slows down within this many sensor ranges of the next point
    speed_weight: float = 2.5  # of the critic's pull, beside that in wandering
    turn_weight: float = 0.05
    least_speed: float = 0.55  # the share of the resting speed that the critic cannot take away
    goal_shelter: float = 0.7  # sensor ranges from the goal, within which that pull fades


def resting_action(task: Reach, state: RobotState, gains: RestGains) -> Floats:
    """For the next point, as an action of `task`. It knows nothing of the ranges."""
    distance, bearing = seen_from_robot(state)
    speed = np.minimum(distance / (gains.approach * task.profile.sensor_reach), 1)
    speed *= np.maximum(np.cos(bearing), 0) ** gains.alignment
    return pairs(2 * speed - 1, task.turn_for(gains.steering * bearing).clip(-1, 1))


def critic_weight(task: Reach, state: RobotState, gains: RestGains) -> Floats:
    """The critic predicts for a robot that drives on. This one will stop at its goal, and turns on
    the spot for a point behind it, where the critic's pull could cancel the turn for good.
    """
    distance = np.hypot(*(state.goal - state.pose[:, :2]).T)
    weight: Floats = np.minimum(distance / (gains.goal_shelter * task.profile.sensor_reach), 1)
    return weight * np.maximum(np.cos(seen_from_robot(state)[1]), 0)

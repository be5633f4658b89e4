"""Keep driving, and keep away from obstacles: the task of the ESN actor-critic."""

from functools import cached_property

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.robot.kinematics import action_of_wheels
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, setting
from cbrl_ros.tasks.episodes import RobotState
from cbrl_ros.tasks.robot import RobotTask

WORST_PENALTY = 6.4  # with an obstacle against every sensor that faces forward
PENALTY_SPAN = 1.37  # a sensor's penalty is -1 this many (reach - penalty distance) further in
TURN_COST = 1.4  # of a full turn, in costs of slowing to half speed


class RewardSettings(Settings):
    margin: float = setting(
        0.72,
        "Where the critic's penalty begins: 0 is the penalty distance, 1 the sensors' range.",
        low=0,
        high=1,
    )
    dawdling_cost: float = setting(
        0.11, "Action cost: the penalty for slowing and for turning.", low=0, high=1
    )
    stop_penalty: float = setting(4.7, "Penalty for a stop by the guard.", low=0, high=100)


class Proportions(Settings):
    """The settings mean what they say for a robot with these, which are the khepera's."""

    stride: float = setting(0.12, "Sensor ranges covered in a step at top speed.", low=1e-3)
    agility: float = setting(0.315 / 0.088, "Sight from the centre, in wheel separations.", low=0.1)


class AvoidRules:
    """The reward and the actions, scaled to a robot's size and speed."""

    def __init__(self, profile: Profile, proportions: Proportions | None = None) -> None:
        self._profile, self._top_speed = profile, profile.driving_speed
        usual = proportions or Proportions()
        # A step of this robot counts as so many of the khepera's.
        self.time_scale = self._top_speed * profile.period / profile.sensor_reach / usual.stride
        agility = (profile.sensor_reach + profile.radius) / profile.wheel_separation
        self.turn_share = usual.agility / agility
        # A wall beside the robot is passed, not met: a penalty for it keeps the robot out of gaps.
        in_the_way = np.clip(np.sqrt(2) * np.cos(profile.bearings), 1e-3, 1)
        self._weights = WORST_PENALTY * in_the_way / in_the_way.sum()

    def discount(self, per_stride: float) -> float:
        discount: float = per_stride**self.time_scale
        return discount

    def reward(self, ranges: Floats, actions: Floats, settings: RewardSettings) -> Floats:
        """The paper's utility for the sensors that face forward, with a wider threshold, less
        small costs for slowing and turning. A guard stop costs `stop_penalty` more.
        """
        far = self._profile.sensor_reach
        near = min(self._profile.penalty_distance, 0.9 * far)
        threshold = near + settings.margin * (far - near)
        each = ((ranges - threshold) / (PENALTY_SPAN * (far - near))).clip(-1, 0)
        utility = (each * self._weights).sum(axis=-1)
        action_cost = settings.dawdling_cost * (1 - actions[:, 0] + TURN_COST * actions[:, 1] ** 2)
        reward: Floats = self.time_scale * (utility - action_cost)
        return reward

    def actions(self, wheels: Floats) -> Floats:
        return action_of_wheels(wheels, self.turn_share, self._top_speed)


class Avoid(RobotTask):
    """An episode lasts a minute. A guard stop is penalised, and does not end it."""

    name = "avoid"
    score_name = "net_speed_mps"
    _costs = RewardSettings()

    @cached_property
    def _rules(self) -> AvoidRules:
        return AvoidRules(self.profile)

    def reward(self, before: RobotState, after: RobotState) -> Floats:
        reward = self._rules.reward(after.ranges, self._rules.actions(after.wheels), self._costs)
        return reward - self._costs.stop_penalty * after.stopped

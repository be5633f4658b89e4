"""The hand-written baselines for goals."""

from typing import NamedTuple

import numpy as np
from typing_extensions import Self

from cbrl_ros.arrays import Floats, wrapped
from cbrl_ros.control.agent import Agent
from cbrl_ros.errors import UserError
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.tasks.task import Task

HEADINGS = np.radians(np.arange(-175, 180, 10))
AHEAD = np.abs(HEADINGS) < 0.1


class SeekerGains(NamedTuple):
    """Found by benchmarks/goal_gains.py. They have no units, so they serve every robot."""

    margin: float = 0.62  # 0 is the sensors' blind distance, and 1 the penalty distance
    blocked_cost: float = 3.53
    turn_cost: float = 0.41
    reversal_cost: float = 1.56  # of turning against the present turn
    steering: float = 0.81
    alignment: float = 1.05  # the higher, the more it turns on the spot before it drives
    braking: float = 0.57  # it slows down within this many sensor ranges of an obstacle
    least_speed: float = 0.08
    least_margin: float = 0.79  # share of the margin that is left next to the goal


class HeadStraight(Agent):
    """Turns to the goal and drives, blind to what lies between."""

    kind = "straight"
    plans_route = False

    def attach(self, task: Task) -> Self:
        if not isinstance(task, Reach):
            raise UserError(f"'{self.kind}' drives to goals; give it to cbrl reach.")
        super().attach(task).task.plans_route = self.plans_route
        return self

    def act(self, observation: Floats) -> Floats:
        cos, sin = observation[..., -4], observation[..., -3]
        turn = np.clip(1.5 * np.arctan2(sin, cos), -1, 1)
        return np.stack([2 * np.maximum(cos, 0) ** 4 - 1, turn], axis=-1)


class GoalSeeker(HeadStraight):
    """As a vector field histogram, steers for the heading nearest to the goal's that has room.

    It sees what a learned policy sees, and has no memory. `gains` may have a row for each robot.
    """

    kind = "seeker"
    gains: Floats = np.array(SeekerGains())

    def setup(self) -> None:
        profile = self.task.profile
        self._rim = np.abs(profile.rim_points)
        off_axis = np.abs(wrapped(profile.bearings - HEADINGS[:, None]))
        off_axis = np.maximum(off_axis - np.radians(profile.sensor_width) / 2, 0)
        self._along, self._across = np.cos(off_axis), np.sin(off_axis)

    def act(self, observation: Floats) -> Floats:
        gains = SeekerGains(*self.gains.T[: len(SeekerGains._fields), ..., None])
        (distance, bearing), turning = self._next_point(observation), observation[..., -1:]
        needed = np.minimum(distance, 1)
        margin = gains.margin * np.maximum(needed, gains.least_margin)
        free = self._free_travel(observation[..., None, :-5], margin[..., None])
        cost = (
            np.abs(wrapped(HEADINGS - bearing))
            + gains.blocked_cost * np.maximum(1 - free / needed, 0)
            + gains.turn_cost * np.abs(HEADINGS)
            + gains.reversal_cost * np.maximum(-turning * np.sign(HEADINGS), 0)
        )
        heading = HEADINGS[cost.argmin(axis=-1, keepdims=True)]
        room = free[..., AHEAD].min(axis=-1, keepdims=True) / gains.braking
        speed = np.maximum(np.cos(heading), 0) ** gains.alignment * room.clip(gains.least_speed, 1)
        return self._action(observation, speed, gains.steering * heading).clip(-1, 1)

    def _action(self, observation: Floats, speed: Floats, turn: Floats) -> Floats:
        return np.concatenate([2 * speed - 1, turn], axis=-1)

    def _next_point(self, observation: Floats) -> tuple[Floats, Floats]:
        """Its distance in sensor ranges, and its bearing."""
        nearness, cos, sin = np.moveaxis(observation[..., -5:-2, None], -2, 0)
        return -self.task.goal_scale * np.log(nearness.clip(1e-9, 1 - 1e-6)), np.arctan2(sin, cos)

    def _free_travel(self, nearness: Floats, margin: Floats) -> Floats:
        """In sensor ranges, along each heading, until the body and its margin meet an echo."""
        profile = self.task.profile
        echo = self._rim + (1 - nearness) * profile.sensor_reach
        blind = profile.blind_distance
        width = profile.outline.inner_radius + blind + margin * (profile.penalty_distance - blind)
        overlap = width**2 - (echo * self._across) ** 2
        travel = (echo * self._along - np.sqrt(np.abs(overlap))) / profile.sensor_reach
        in_way = (overlap > 0) & (self._along > 0) & (nearness > 0)
        free: Floats = np.where(in_way, travel, np.inf).min(axis=-1)
        return free


class FollowerGains(NamedTuple):
    """As SeekerGains. benchmarks/goal_gains.py searches them."""

    margin: float = 0.55
    blocked_cost: float = 3.0
    turn_cost: float = 0.3
    reversal_cost: float = 1.0
    steering: float = 0.22  # the share of the heading that it turns in a control period
    alignment: float = 2.5
    braking: float = 0.57
    least_speed: float = 0.08
    least_margin: float = 0.79
    warning_time: float = 0.9  # s: it nears no echo so fast that it would meet it sooner


class RouteFollower(GoalSeeker):
    """The seeker, led by the route's next point. It also slows down for what it passes."""

    kind = "follower"
    plans_route = True
    gains = np.array(FollowerGains())

    def _action(self, observation: Floats, speed: Floats, turn: Floats) -> Floats:
        profile, gains = self.task.profile, FollowerGains(*self.gains.T[..., None])
        gaps = (1 - observation[..., :-5]) * profile.sensor_reach - profile.blind_distance
        nearing = np.maximum(np.cos(profile.bearings), 1e-6) * (observation[..., :-5] > 0) + 1e-9
        most = (gaps / nearing).min(axis=-1, keepdims=True) / gains.warning_time
        speed = np.minimum(speed, np.maximum(most / profile.driving_speed, gains.least_speed))
        return super()._action(observation, speed, self.task.turn_for(turn))

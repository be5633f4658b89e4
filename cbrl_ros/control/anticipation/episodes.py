"""What both experiments share: find the wall, drive to the start, run an episode, and again."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Flags, Floats
from cbrl_ros.control.anticipation.alley import Alley
from cbrl_ros.control.anticipation.critic import (
    CriticInput,
    PaperCritic,
    Transition,
    draw_reservoir,
)
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.robot.profile import Profile

DISCOUNT = 0.9
CRUISE = 0.5  # of the top speed
RUN_UP = 0.6  # sensor reaches behind the start, in which the robot lines up
SPARE_ROOM_M = 2.0  # the wall is sought this much farther off than it need be
RETURN_TRIES = 6  # time allowed for a return, in drives along the whole alley


class Phase(IntEnum):
    SEEK = 0
    REVERSE = 1
    RUN_UP = 2
    EPISODE = 3
    DONE = 4
    TOO_NEAR = 5
    NO_WALL = 6
    LOST = 7


class Moment(NamedTuple):
    """One control step. Each field has a row for each seed."""

    wheels: Floats  # wanted, in m/s
    episode: np.ndarray  # counted from 0; -1 between episodes
    pose: Floats  # in the alley, as the robot believes it
    front_range: Floats
    penalty: Floats  # U, in penalty distances
    value: Floats  # Ĵ
    stopped: Flags  # by the guard, in the step before


class AlleyEpisodes:
    """Call `step` once a control period, and send its wheel speeds through the guard.

    The robot must begin farther from the wall than it will ever return to, so that it reverses
    only over ground that it has covered. Each seed goes at its own speed.
    """

    STARTS: tuple[float, ...]  # gaps to the wall in sensor reaches, taken in turn
    FROZEN_EPISODES: int
    MEMORY: float  # what LSTD keeps from one episode to the next
    STOP_PENALTY: float
    RETURNS_ITSELF: bool  # an episode ends where the next begins

    def __init__(
        self,
        profile: Profile,
        settings: AnticipationSettings,
        seeds: Sequence[int],
        speed_limit: float = 1.0,
    ) -> None:
        count = len(seeds)
        self.profile, self.settings = profile, settings
        self.total = settings.episodes + self.FROZEN_EPISODES
        self.top_speed = speed_limit * profile.driving_speed
        self.room = (max(self.STARTS) + RUN_UP) * profile.sensor_reach
        self.stage = np.full(count, Phase.SEEK)
        self.episode = np.zeros(count, dtype=int)
        self.alley = Alley(profile, count)
        reservoir = draw_reservoir(settings, seeds, profile.sensor_count)
        self._critic = PaperCritic(reservoir, settings, self.MEMORY)
        self._steps = np.zeros(count, dtype=int)  # since the episode or the return began
        self._penalty: Floats = np.zeros(count)
        self._cruise_travel = CRUISE * self.top_speed * profile.period

    @property
    def finished(self) -> bool:
        return bool((self.stage >= Phase.DONE).all())

    def problem(self, index: int = 0) -> str:
        """Why that seed gave up, if it did."""
        return {
            Phase.TOO_NEAR: f"The robot began too near the wall; leave {self.room:.2f} m or more.",
            Phase.NO_WALL: f"The robot found no wall within {self.room + SPARE_ROOM_M:.1f} m; "
            "point it at the end wall.",
            Phase.LOST: "The robot could not get back to the start; clear its way, and give it "
            "side walls that its sensors reach.",
        }.get(Phase(self.stage[index]), "")

    def abandon(self) -> None:
        """Somebody else drove. An episode under way begins again, after a return."""
        self._enter(Phase.REVERSE, (self.stage > Phase.SEEK) & (self.stage < Phase.DONE))

    def step(self, ranges: Floats, odometry: Floats, stopped: Flags) -> Moment:
        """`stopped` tells whether the guard stopped the robot since the last call."""
        profile = self.profile
        self.alley.update(ranges, odometry)
        self._steps += 1
        self.transition = self._close_step(stopped)
        self._find_the_start()
        running = self.stage == Phase.EPISODE
        cruise = CRUISE * self.top_speed
        homing = self.alley.follow(np.where(self.stage == Phase.REVERSE, -cruise, cruise), cruise)
        wheels = np.where(running[:, None], self._drive(), homing)
        wheels[self.stage >= Phase.DONE] = 0
        self.critic_input = CriticInput(
            self.alley.reckoned[:, :2] / (max(self.STARTS) * profile.sensor_reach),
            1 - ranges / profile.sensor_reach,
            wheels / self.top_speed,
        )
        value, gradient = self._critic.step(self.critic_input, self.transition)
        self._take_gradient(value, gradient)
        self._penalty = np.minimum(ranges / profile.penalty_distance - 1, 0).sum(axis=1)
        episode = np.where(running, self.episode, -1)
        front_range = ranges[:, self.alley.front].min(axis=1)
        return Moment(wheels, episode, self.alley.pose, front_range, self._penalty, value, stopped)

    def discount(self, episode: np.ndarray) -> Floats:
        raise NotImplementedError

    def _drive(self) -> Floats:
        """Wheel speeds within an episode."""
        raise NotImplementedError

    def _take_gradient(self, value: Floats, gradient: Floats) -> None:
        """Takes the value and its gradient at the wheel speeds just chosen."""

    def _outcome(self) -> tuple[Flags, Flags]:
        """Whether an episode has reached a terminal state, and whether its time is up."""
        raise NotImplementedError

    @property
    def _start(self) -> Floats:
        """x of the start of the episode under way, or of the next."""
        gaps: Floats = np.take(self.STARTS, self.episode, mode="wrap")
        return -gaps * self.profile.sensor_reach

    def _close_step(self, stopped: Flags) -> Transition:
        running = self.stage == Phase.EPISODE
        terminal, timed_out = self._outcome()
        over = running & (stopped | terminal | timed_out)
        transition = Transition(
            running & (self.episode < self.settings.episodes),
            self._penalty - self.STOP_PENALTY * stopped,
            self.discount(self.episode) * ~(stopped | terminal),
            over,
        )
        self.episode += over
        self._enter(Phase.REVERSE, over)
        self._enter(Phase.EPISODE, over & ~stopped & self.RETURNS_ITSELF)
        self._enter(Phase.DONE, over & (self.episode == self.total))
        return transition

    def _find_the_start(self) -> None:
        alley, stage = self.alley, self.stage
        x, driven = alley.pose[:, 0], self._steps * self._cruise_travel
        arrived = (stage == Phase.SEEK) & alley.found
        self._enter(Phase.REVERSE, arrived)
        self._enter(Phase.TOO_NEAR, arrived & (alley.travelled - x < self.room))
        self._enter(Phase.NO_WALL, (stage == Phase.SEEK) & (driven > self.room + SPARE_ROOM_M))
        returning = (stage == Phase.REVERSE) | (stage == Phase.RUN_UP)
        stage[returning & (x < self._start - RUN_UP * self.profile.sensor_reach)] = Phase.RUN_UP
        at_start = (stage == Phase.RUN_UP) & (x >= self._start)
        stage[at_start] = Phase.REVERSE
        self._enter(Phase.LOST, returning & ~arrived & (driven > RETURN_TRIES * self.room))
        self._enter(Phase.EPISODE, at_start & alley.lined_up)
        # The critic's x and y owe nothing to the ranges while an episode lasts.
        free = (stage != Phase.EPISODE) | (self._steps == 0)
        alley.reckoned[free] = alley.pose[free]

    def _enter(self, stage: Phase, chosen: Flags) -> None:
        self.stage[chosen], self._steps[chosen] = stage, 0

"""Late and lost messages between simulated robots and their driver, a control period at a time."""

from collections.abc import Sequence

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.delay_line import DelayLine
from cbrl_ros.noise import uniform_stream
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.flaws import DELAY_S, Flaws
from cbrl_ros.sim.motors import Motors


class Link:
    """A lost message leaves the last one in force."""

    def __init__(self, profile: Profile, seeds: Sequence[int], flaws: Flaws) -> None:
        self._profile, self._flaws = profile, flaws
        self.periods = profile.control_rate * (
            max(flaws.sensor_delay.max(), flaws.command_delay.max())
            + (DELAY_S + profile.delay_jitter + profile.sensor_period)
        )
        self._commands = DelayLine(np.zeros((len(seeds), 2)), self.periods)
        self._jitter = uniform_stream(seeds, 18, 1)
        self._luck = uniform_stream(seeds, 19, len(profile.range_topics))

    @property
    def is_perfect(self) -> bool:
        profile, flaws = self._profile, self._flaws
        uneven = profile.delay_jitter or profile.message_loss or profile.sensors_fire_in_turn
        return not (uneven or flaws.sensor_delay.any() or flaws.command_delay.any())

    def drive(self, motors: Motors, commands: Floats) -> Floats:
        """The wheels' mean speeds in the period at whose start `commands` are sent."""
        self._commands.push(self.unless_lost(commands, self._commands.past[0]))
        newer, older, share = self._commands.around(self._age(self._flaws.command_delay))
        period = self._profile.period
        before = motors.run(older, share * period)
        return share * before + (1 - share) * motors.run(newer, (1 - share) * period)

    def drop_commands(self, row: int) -> None:
        self._commands.past[:, row] = 0

    def reading_age(self) -> Floats:
        """In periods: (robots, 1)."""
        return self._age(self._flaws.sensor_delay)

    def unless_lost(self, message: Floats, last: Floats, each: bool = False) -> Floats:
        """With `each`, the columns are ranges, and every topic has its own luck."""
        if not self._profile.message_loss:
            return message
        lost = next(self._luck) < self._profile.message_loss
        return np.where(lost if each else lost[:, :1], last, message)

    def _age(self, delay: Floats) -> Floats:
        if self._profile.delay_jitter:
            delay = delay + self._profile.delay_jitter * next(self._jitter)
        return delay * self._profile.control_rate

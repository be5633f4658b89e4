"""Notices when the ROS clock stops or jumps, by holding it against real time."""

from cbrl_ros.nodes.channel import Fault

SYSTEM_JUMP_S = 0.2
SIM_JUMP_S = 0.5
FASTEST_SIM = 25.0  # times real time


class ClockWatch:
    def __init__(self, simulated: bool, timeout: float) -> None:
        self._simulated, self._timeout = simulated, timeout
        self._now = self._changed = 0.0

    def jumped(self, now: float, real: float) -> bool:
        """Takes a reading of the ROS clock and one of a steady clock, in seconds."""
        if now == self._now:
            return False
        started, passed, really_passed = self._now > 0, now - self._now, real - self._changed
        self._now, self._changed = now, real
        if self._simulated:
            return started and not 0 < passed < SIM_JUMP_S + FASTEST_SIM * really_passed
        return started and (passed < 0 or abs(passed - really_passed) > SYSTEM_JUMP_S)

    def fault(self, real: float) -> Fault | None:
        if not self._now:
            return Fault(
                "no clock", "no time has arrived on /clock; publish it, or drop use_sim_time"
            )
        if real - self._changed > self._timeout:
            return Fault("clock", "the clock has stopped")
        return None

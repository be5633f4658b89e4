"""Arming, and the latching emergency stop."""

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.readings import Fault

EMERGENCY = Fault("emergency", "emergency stop; call guard/release, then guard/arm")
NEVER_ARMED = Fault("disarmed", "not armed; call guard/arm, or start with --arm or arm:=true")
DISARMED = Fault("disarmed", "disarmed until guard/arm is called")
CLOCK_JUMPED = Fault("clock jump", "the clock jumped; call guard/arm to go on")


class Interlock:
    """`fault` is why the robot may not move. The methods answer the services of the same names."""

    def __init__(self, armed: bool) -> None:
        self.fault: Fault | None = None if armed else NEVER_ARMED
        self._pressed = False

    def arm(self) -> str:
        if self.fault is EMERGENCY:
            raise UserError("The emergency stop is latched; call guard/release first.")
        self.fault = None
        return "Armed."

    def disarm(self, reason: Fault = DISARMED) -> str:
        self.fault = self.fault or reason
        return "Disarmed."

    def emergency_stop(self) -> str:
        self.fault = EMERGENCY
        return "Stopped. Call guard/release, then guard/arm, to go on."

    def button(self, pressed: bool) -> None:
        self._pressed = pressed
        if pressed:
            self.emergency_stop()

    def release(self) -> str:
        if self._pressed:
            raise UserError("The stop is still pressed; publish false on emergency_stop first.")
        if self.fault is not EMERGENCY:
            return "There is no emergency stop to release."
        self.fault = DISARMED
        return "Released. Call guard/arm to go on."

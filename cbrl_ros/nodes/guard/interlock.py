"""Arming, the latching emergency stop, and what keeps a robot from driving off by surprise."""

from cbrl_ros.errors import UserError
from cbrl_ros.nodes.channel import Fault

EMERGENCY = Fault("emergency", "emergency stop; call guard/release, then guard/arm")
NEVER_ARMED = Fault("disarmed", "not armed; call guard/arm, or start with --arm or arm:=true")
DISARMED = Fault("disarmed", "disarmed until guard/arm is called")
CLOCK_JUMPED = Fault("clock jump", "the clock jumped")
TAKEN_OVER = Fault("taken over", "a person has taken over; call guard/arm to hand the robot back")
HELD_UP = Fault("held up", "the guard itself was held up")
LONGEST_START_S = 60.0


class Interlock:
    """`fault` is why the robot may not move, and while it is `taken_over` only a person moves it.

    `arm`, `disarm`, `emergency_stop` and `release` answer the services of the same names.
    """

    def __init__(self, armed: bool, max_outage: float) -> None:
        self.fault: Fault | None = None if armed else NEVER_ARMED
        self.taken_over = False
        self._pressed = False
        self._max_outage, self._patience = max_outage, max(max_outage, LONGEST_START_S)
        self._ready_at: float | None = None
        self._cause = HELD_UP

    def arm(self) -> str:
        if self.fault is EMERGENCY:
            raise UserError("The emergency stop is latched; call guard/release first.")
        self.fault, self.taken_over, self._ready_at = None, False, None
        return "Armed."

    def disarm(self) -> str:
        self.fault = self.fault or DISARMED
        return "Disarmed."

    def disarm_for(self, cause: Fault) -> None:
        text = f"{cause.text}; disarmed until guard/arm is called"
        self.fault = self.fault or Fault(cause.kind, text)

    def note_readiness(self, now: float, fault: Fault | None) -> None:
        """Disarms a robot that could not drive for so long that nobody expects it to go on."""
        self._cause = fault or self._cause
        if not self._ready_at:
            self._ready_at = now
        elif now - self._ready_at > self._patience:
            lasting = f"for over {self._patience:g} s, {self._cause.text}"
            self.disarm_for(Fault("outage", lasting))
        if not fault:
            self._ready_at, self._patience, self._cause = now, self._max_outage, HELD_UP

    def note_clock_jump(self, disarm: bool) -> None:
        self._ready_at = None
        if disarm:
            self.disarm_for(CLOCK_JUMPED)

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

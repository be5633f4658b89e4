"""Why and for how long the guard held a robot, from its events."""

from typing import Any

FREE = ("driving", "teleop", "ended")
NO_STATES = ("obstacle", "free")
MOST_KINDS = 100


class Holds:
    """Give `add` the events in order, as 'kind: text'."""

    def __init__(self) -> None:
        self._kinds: dict[str, dict[str, Any]] = {}
        self._present: dict[str, Any] | None = None
        self._since, self._has_driven = 0.0, False

    def add(self, time: float, event: str) -> None:
        kind, _, text = event.partition(": ")
        if kind in NO_STATES or text.endswith("trying to get free"):
            return
        self._close(time)
        self._has_driven |= kind in FREE[:2]
        if kind == "ended":
            return
        self._present = None
        if kind not in FREE and len(self._kinds) < MOST_KINDS:
            new = {"kind": kind, "times": 0, "seconds": 0.0, "interruptions_s": 0.0}
            self._present = self._kinds.setdefault(kind, new)
            self._present |= {"reason": text, "times": self._present["times"] + 1}

    def until(self, time: float) -> list[dict[str, Any]]:
        """Longest first. `interruptions_s` leaves out the wait before the robot first drove."""
        self._close(time)
        holds = [hold | {"at_end": hold is self._present} for hold in self._kinds.values()]
        return sorted(holds, key=lambda hold: -hold["seconds"])

    def _close(self, time: float) -> None:
        passed, self._since = max(time - self._since, 0.0), time
        if hold := self._present:
            hold["seconds"] = round(hold["seconds"] + passed, 3)
            hold["interruptions_s"] = round(hold["interruptions_s"] + passed * self._has_driven, 3)

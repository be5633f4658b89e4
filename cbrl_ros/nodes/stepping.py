"""A node that begins each control step, and hears what the guard made of it."""

from typing import Any

from cbrl_ros.control import topics
from cbrl_ros.control.topics import GuardStep, Mode
from cbrl_ros.nodes.base import LOOP_QOS
from cbrl_ros.nodes.cadence import Cadence
from cbrl_ros.nodes.sensing import SensingNode
from cbrl_ros.settings import Settings

POLL_S = 0.01
LONGEST_STEP = 1.75  # control periods; nothing is learned across a longer one
ANSWERS_KEPT = 10


class SteppingNode(SensingNode):
    """`_answers` gathers the guard's answers to the step that began at `_stamp`."""

    def __init__(self, name: str, *groups: type[Settings], **options: Any) -> None:
        super().__init__(name, *groups, **options)
        self._stamp: float | None = None
        self._answers: list[GuardStep] = []
        self._cadence = Cadence(self.profile.period)
        self.on_record(topics.EXECUTED, self._on_executed, LOOP_QOS)
        self._poll = self.every(POLL_S, self.on_reading)
        self._poll.cancel()

    def _next_stamp(self) -> float | None:
        """That of the step that is due now, if one is."""
        return self._lockstep_stamp() if self.lockstep else self._cadence_stamp()

    def _begin(self, stamp: float) -> list[GuardStep]:
        """Gives the answers to the step that ends here. Silence counts as a hold."""
        answers, self._answers, self._stamp = self._answers, [], stamp
        return answers or [GuardStep(stamp, Mode.HELD)]

    def _cadence_stamp(self) -> float | None:
        stamp = self._cadence.begins([c.stamp for c in self.readings.sensors], self.now())
        if self._cadence.deadline is None:
            self._poll.cancel()
        elif self._poll.is_canceled():
            self._poll.reset()
        return stamp

    def _lockstep_stamp(self) -> float | None:
        if not self.readings.all_fresh or (self._stamp is not None and not self._answers):
            return None
        self.readings.mark_used()
        return self.readings.odometry.stamp

    def _on_executed(self, data: Any) -> None:
        answer = GuardStep(*data)
        if answer.stamp == self._stamp and len(self._answers) < ANSWERS_KEPT:
            self._answers.append(answer)
            if self.lockstep:
                self.on_reading()

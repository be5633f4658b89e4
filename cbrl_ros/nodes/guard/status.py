"""What the guard tells people: diagnostics, events, and a log line when something changes."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import String

from cbrl_ros.control import topics
from cbrl_ros.nodes.base import HISTORY_QOS
from cbrl_ros.nodes.channel import Fault
from cbrl_ros.nodes.guard.interlock import DISARMED
from cbrl_ros.robot.motion_model import Motion
from cbrl_ros.robot.stop_outcome import TOO_LATE
from cbrl_ros.robot.supervisor import Event

STARTING = Fault("starting", "starting")
DRIVING = Fault("driving", "the learner drives")
TELEOP = Fault("teleop", "teleoperation drives")
ENDED = Fault("ended", "the run has ended")
LEVELS = {
    **dict.fromkeys(("driving", "teleop"), DiagnosticStatus.OK),
    **dict.fromkeys(("starting", "disarmed", "taken over", "ended"), DiagnosticStatus.WARN),
}
MISSING = (
    "starting",
    "absent",
    "no hazard sensor",
    "no clock",
    "no listener",
    "no watchdog",
    "no commands",
)
STARTING_S = 5.0  # until then, a part that is missing has most likely just not started yet
RATIO_WORTH_TELLING = 0.15  # a change in that of the wheels' gains
REPEAT_S = 30.0  # a fault that comes and goes is logged at most this often


class GuardStatus:
    def __init__(self, node: Node, robot: str) -> None:
        self._node, self._robot = node, robot
        self._diagnostics = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
        self._events = node.create_publisher(String, topics.GUARD_EVENTS, HISTORY_QOS)
        self._started = time.monotonic()
        self._state = STARTING
        self._logged = DRIVING.kind
        self._due_at: dict[str, float] = {}
        self._motion: dict[str, float] = {}
        self.link: dict[str, float] = {}
        self._told_ratio = 1.0
        self._counts = {"obstacle_stops": 0, "faults": 0}

    def show(self, state: Fault) -> None:
        changed, was_driving = state.kind != self._state.kind, self._state in (DRIVING, TELEOP)
        self._state = state
        if changed:
            self._counts["faults"] += state.kind not in LEVELS and was_driving
            self._events.publish(String(data=f"{state.kind}: {state.text}"))
            self.publish_diagnostics()
        if state.kind != self._logged:
            self._log(state)

    def note(self, event: Event) -> None:
        self._counts["obstacle_stops"] += event.kind == "obstacle"
        self._events.publish(String(data=f"{event.kind}: {event.text}"))
        if (event.kind != "obstacle" or event.text == TOO_LATE) and self._is_due(event.text):
            self._node.get_logger().warning(f"{event.text[0].upper()}{event.text[1:]}.")

    def note_motion(self, motion: Motion) -> None:
        self._motion = {name: round(value, 3) for name, value in motion._asdict().items()}
        ratio = motion.left_gain / motion.right_gain
        if abs(math.log(ratio / self._told_ratio)) > RATIO_WORTH_TELLING:
            self._told_ratio, side = ratio, "left" if ratio < 1 else "right"
            loss = 1 - min(ratio, 1 / ratio)
            weak = f"Making up for a {side} wheel that seems {loss:.0%} slow."
            uneven = loss > RATIO_WORTH_TELLING / 2
            self._node.get_logger().warning(weak if uneven else "The wheels seem even again.")

    def note_malformed(self, topic: str) -> None:
        if self._is_due(topic):
            self._node.get_logger().warning(f"Ignored a malformed message on {topic}.")

    def publish_diagnostics(self) -> None:
        values = {"state": self._state.kind, **self._counts, **self._motion, **self.link}
        status = DiagnosticStatus(
            level=LEVELS.get(self._state.kind, DiagnosticStatus.ERROR),
            name=self._node.get_fully_qualified_name(),
            message=self._state.text,
            hardware_id=self._robot,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(message)

    def _log(self, state: Fault) -> None:
        now = time.monotonic()
        if state is ENDED or (state.kind in MISSING and now - self._started < STARTING_S):
            return
        if state in (DRIVING, TELEOP):
            self._node.get_logger().info(f"Now {state.text}.")
        elif state is DISARMED:  # asked for, by a person or by the end of the run
            self._node.get_logger().info("Disarmed.")
        elif "guard/arm" in state.text or self._is_due(state.kind):
            self._node.get_logger().warning(f"Holding still: {state.text}.")
        else:
            return
        self._logged = state.kind

    def _is_due(self, subject: str) -> bool:
        now = time.monotonic()
        if due := now >= self._due_at.get(subject, 0):
            self._due_at[subject] = now + REPEAT_S
        return due

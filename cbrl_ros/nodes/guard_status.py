"""What the guard tells people: diagnostics, events, and a log line when something changes."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import String

from cbrl_ros.control import topics
from cbrl_ros.nodes.base import HISTORY_QOS
from cbrl_ros.nodes.readings import Fault

DRIVING = Fault("driving", "the learner drives")
TELEOP = Fault("teleop", "teleoperation drives")
ENDED = Fault("ended", "the run has ended")
LEVELS = {
    **dict.fromkeys(("driving", "teleop"), DiagnosticStatus.OK),
    **dict.fromkeys(("starting", "disarmed", "ended"), DiagnosticStatus.WARN),
}
MISSING = ("absent", "no clock", "no listener", "no watchdog", "no commands")
STARTING_S = 5.0  # until then, a part that is missing has most likely just not started yet
REPEAT_S = 30.0  # a fault that comes and goes is logged at most this often


class GuardStatus:
    def __init__(self, node: Node, robot: str) -> None:
        self._node, self._robot = node, robot
        self._diagnostics = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
        self._events = node.create_publisher(String, topics.GUARD_EVENTS, HISTORY_QOS)
        self._started = time.monotonic()
        self._state = Fault("starting", "starting")
        self._logged = DRIVING.kind
        self._logged_at: dict[str, float] = {}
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

    def note_obstacle(self) -> None:
        self._counts["obstacle_stops"] += 1
        self._events.publish(String(data="obstacle: stopped short of an obstacle"))

    def publish_diagnostics(self) -> None:
        values = {"state": self._state.kind, **self._counts}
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
        elif state.kind in ("emergency", "disarmed") or now >= self._logged_at.get(state.kind, 0):
            self._node.get_logger().warning(f"Holding still: {state.text}.")
            self._logged_at[state.kind] = now + REPEAT_S
        else:
            return
        self._logged = state.kind

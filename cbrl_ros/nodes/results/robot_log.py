"""What only a run on a robot has to report: sensed walls, the link, and the guard's holds."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import String

from cbrl_ros.control import topics
from cbrl_ros.nodes.base import HISTORY_QOS
from cbrl_ros.nodes.results.steps import Step
from cbrl_ros.nodes.robot_node import RobotNode
from cbrl_ros.robot.holds import Holds
from cbrl_ros.robot.sensed_walls import SensedWalls, echoes_of

LINK = "link_"


class RobotLog:
    def __init__(self, node: RobotNode) -> None:
        self._node, self._holds, self.walls = node, Holds(), SensedWalls()
        self._link: dict[str, float] = {}
        node.create_subscription(String, topics.GUARD_EVENTS, self._on_event, HISTORY_QOS)
        node.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, 10)

    def add(self, step: Step) -> None:
        self.walls.add(step.pose, echoes_of(step.ranges, self._node.profile))

    def facts(self) -> dict[str, Any]:
        return {"holds": self._holds.until(self._node.now()), "link": self._link}

    def _on_event(self, event: String) -> None:
        self._holds.add(self._node.now(), event.data)

    def _on_diagnostics(self, diagnostics: DiagnosticArray) -> None:
        for status in diagnostics.status:
            if status.name == self._node.resolve_topic_name("guard"):
                own = (each for each in status.values if each.key.startswith(LINK))
                self._link = {each.key.removeprefix(LINK): float(each.value) for each in own}

"""Records a robot that drives to goals."""

from typing import Any

from cbrl_ros.control.topics import ACTOR_STEP, GOAL_POSE, NEXT_GOAL
from cbrl_ros.nodes.base import HISTORY_QOS, Group
from cbrl_ros.nodes.recorder import NUMBERS, RELIABLE, RecorderNode
from cbrl_ros.nodes.settings import RobotChoice


class ReachRecorderNode(RecorderNode):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.record(ACTOR_STEP, NUMBERS, HISTORY_QOS)
        self.record(NEXT_GOAL, NUMBERS, HISTORY_QOS)
        self.record(GOAL_POSE, "geometry_msgs/msg/PoseStamped", RELIABLE)

    def settings(self, group: type[Group]) -> Group:
        """A bag holds a policy only to repeat the critic's steps, and here are none."""
        values = super().settings(group)
        return values.changed(policy="") if group is RobotChoice else values

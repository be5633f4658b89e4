"""Records every state and action of the goal task, and each goal that is given."""

from typing import Any

from cbrl_ros.experiments.goal.settings import GoalSettings
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.nodes import goal_system
from cbrl_ros.nodes.base import HISTORY_QOS
from cbrl_ros.nodes.recorder import NUMBERS, RELIABLE, TopicRecorder


class GoalRecorderNode(TopicRecorder):
    def __init__(self, **options: Any) -> None:
        groups = (goal_system.GoalRun, GoalSettings, Td3Settings)
        super().__init__(*groups, **options)
        values = {k: v for group in groups for k, v in self.settings(group).model_dump().items()}
        self.note_settings({"settings": values})
        self.record(goal_system.STATE_TOPIC, NUMBERS, HISTORY_QOS)
        self.record(goal_system.ACTION_TOPIC, NUMBERS, HISTORY_QOS)
        self.record(goal_system.GOAL_TOPIC, "geometry_msgs/msg/PoseStamped", RELIABLE)

"""Records every state and action of the goal task, and each goal that is given."""

from typing import Any

from cbrl_ros.control import topics
from cbrl_ros.experiments.goal.settings import GoalSettings
from cbrl_ros.learning.td3.settings import Td3Settings
from cbrl_ros.nodes.base import HISTORY_QOS
from cbrl_ros.nodes.results.recorder import NUMBERS, RELIABLE, TopicRecorder
from cbrl_ros.nodes.settings import GoalRun


class GoalRecorderNode(TopicRecorder):
    def __init__(self, **options: Any) -> None:
        groups = (GoalRun, GoalSettings, Td3Settings)
        super().__init__(*groups, **options)
        values = {k: v for group in groups for k, v in self.settings(group).model_dump().items()}
        self.note_settings({"settings": values})
        self.record(topics.GOAL_STATE, NUMBERS, HISTORY_QOS)
        self.record(topics.GOAL_ACTION, NUMBERS, HISTORY_QOS)
        self.record(topics.GOAL_POSE, "geometry_msgs/msg/PoseStamped", RELIABLE)

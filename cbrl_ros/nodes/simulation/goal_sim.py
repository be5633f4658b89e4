"""The goal task as a node. It waits for each action, so a slow agent loses nothing."""

from collections import deque
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile
from visualization_msgs.msg import MarkerArray

from cbrl_ros.control import topics
from cbrl_ros.experiments.goal.exchange import Action, Field
from cbrl_ros.experiments.goal.settings import GoalSettings
from cbrl_ros.nodes.base import HISTORY_QOS, BaseNode
from cbrl_ros.nodes.settings import GOAL_NODE_GROUPS, GoalRun
from cbrl_ros.nodes.simulation.goal_markers import goal_markers
from cbrl_ros.sim.goal_task import FIELD_SIZE

REPEAT_S = 0.05
EPISODES_SHOWN = 5


class GoalSimNode(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("goal_sim", *GOAL_NODE_GROUPS, **options)
        run = self.settings(GoalRun)
        self._field = Field(self.settings(GoalSettings), run.seed)
        self._paths = deque([self._field.task.position.tolist()], maxlen=EPISODES_SHOWN)
        self._paced = run.rate > 0
        self._waiting: Action | None = None
        self._step_last_seen = -1.0
        self._publish = self.record_publisher(topics.GOAL_STATE, HISTORY_QOS)
        self._view = self.create_publisher(MarkerArray, topics.GOAL_VIEW, 1)
        self.on_record(topics.GOAL_ACTION, self._on_action, QoSProfile(depth=10))
        self.create_subscription(PoseStamped, topics.GOAL_POSE, self._on_goal, 10)
        self.every(REPEAT_S, self._repeat_and_draw)
        if self._paced:
            self.every(1 / max(run.rate, 1e-3), self._step)

    def _on_action(self, data: Any) -> None:
        if self._field.awaits(data):
            self._waiting = Action(*data)
            if not self._paced:
                self._step()

    def _step(self) -> None:
        if self._waiting is None:
            return
        self._field.step(self._waiting)
        self._waiting, state = None, self._field.state
        self._publish(state.pack())
        self._paths[-1].append((FIELD_SIZE * state.outcome.final_observation[0, 0:4:2]).tolist())
        if not self._field.task.episode_steps[0]:
            self._paths.append(self._field.task.position.tolist())

    def _on_goal(self, message: PoseStamped) -> None:
        x, y = message.pose.position.x, message.pose.position.y
        if 0 <= x <= FIELD_SIZE and 0 <= y <= FIELD_SIZE:
            self._field.task.goal[:] = x, y
            self.get_logger().info(f"The goal is now at ({x:.1f}, {y:.1f}).")
        else:
            self.get_logger().warning(
                f"The goal stays: ({x:.1f}, {y:.1f}) is outside the field, 0 to {FIELD_SIZE:g}."
            )

    def _repeat_and_draw(self) -> None:
        state = self._field.state
        if state.step == self._step_last_seen and self._waiting is None:
            self._publish(state.pack())
        self._step_last_seen = state.step
        if self._view.get_subscription_count():
            self._view.publish(goal_markers(self._field.task.goal.tolist(), self._paths))

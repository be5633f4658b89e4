"""The recorder node. It never decodes a message and never touches the disk: a thread does that."""

import struct
import time
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy

from cbrl_ros.bags import run_record
from cbrl_ros.bags.background import BackgroundWriter
from cbrl_ros.bags.messages import BYTES, TEXT, encode, typestore
from cbrl_ros.control import topics
from cbrl_ros.control.controllers import esn_agent, is_file
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.nodes.base import HISTORY_QOS, BaseNode
from cbrl_ros.nodes.guard.status import ENDED
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.nodes.settings import RobotChoice, Safety, Wiring
from cbrl_ros.results import BAG, claim_folder
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.robot.motion import COMMAND_TYPES, ODOMETRY_TYPE
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.ranges import range_message_type
from cbrl_ros.settings import Settings
from cbrl_ros.worlds.settings import WorldSettings

NUMBERS = "std_msgs/msg/Float64MultiArray"
RELIABLE = QoSProfile(depth=HISTORY_QOS.depth)
BEST_EFFORT = QoSProfile(depth=HISTORY_QOS.depth, reliability=ReliabilityPolicy.BEST_EFFORT)
STAMP = struct.Struct("<4xiI")
PILOT_TOPICS = {
    topics.ACTOR_STEP: (NUMBERS, HISTORY_QOS),
    topics.NEXT_GOAL: (NUMBERS, HISTORY_QOS),
    topics.GOAL_POSE: ("geometry_msgs/msg/PoseStamped", RELIABLE),
}
LOOK_S = 0.05
LAST_WORDS_S = 1.0


class TopicRecorder(BaseNode):
    """Records into bag/ of the result folder. A subclass says what."""

    def __init__(self, *groups: type[Settings], **options: Any) -> None:
        super().__init__("recorder", Wiring, *groups, **options)
        out = self.settings(Wiring).out
        folder = Path(out).expanduser() if out else claim_folder(None, "recording")
        folder.mkdir(parents=True, exist_ok=True)
        self._writer = BackgroundWriter(folder / BAG, self.get_logger().error)
        self._before_clock: deque[tuple[str, str, bytes]] = deque()
        self._recorded: list[Any] = []

    def record(self, topic: str, type_name: str, qos: QoSProfile) -> None:
        heard = partial(self.on_message, self.resolve_topic_name(topic), type_name)
        kind = message_class(type_name)
        self._recorded.append(self.create_subscription(kind, topic, heard, qos, raw=True))

    def note_settings(self, content: dict[str, Any]) -> None:
        text = encode(TEXT, data=run_record.settings_text(content))
        self.on_message(self.resolve_topic_name(run_record.SETTINGS_TOPIC), TEXT, text)

    def on_message(self, topic: str, type_name: str, data: bytes) -> None:
        # Sim time is zero until the clock is heard; a bag that began there would start with a wait.
        now = self.time_ns()
        if not now and len(self._before_clock) < HISTORY_QOS.depth:
            self._before_clock.append((topic, type_name, data))
            return
        self._release(now)
        self._writer.write(topic, type_name, now, data)

    def time_ns(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def expects_more(self) -> bool:
        """Whether to wait a little, at the end, for nodes that are still closing."""
        return False

    def close(self) -> None:
        deadline = time.monotonic() + LAST_WORDS_S
        self._take_waiting()
        while self.expects_more() and time.monotonic() < deadline:
            time.sleep(LOOK_S)
            self._take_waiting()
        self._take_waiting()
        self._release(self.time_ns())
        self._writer.close()

    def _take_waiting(self) -> None:
        for subscription in self._recorded:
            while taken := subscription.handle.take_message(subscription.msg_type, True):
                subscription.callback(taken[0])

    def _release(self, now: int) -> None:
        while self._before_clock:
            topic, type_name, data = self._before_clock.popleft()
            self._writer.write(topic, type_name, now, data)


class RecorderNode(TopicRecorder):
    """Records a driving robot, with all that is needed to repeat what its critic did."""

    def __init__(self, **options: Any) -> None:
        groups = (
            RobotChoice,
            AgentChoice,
            WorldSettings,
            Schedule,
            LearnerSettings,
            GuardSettings,
            Safety,
        )
        super().__init__(*groups, **options)
        self._profile = profile = load_profile(self.settings(RobotChoice).robot)
        self._lockstep = self.settings(Wiring).lockstep
        self._odometry_topic = self.resolve_topic_name(profile.odometry_topic)
        self._odometry_ns = 0
        self._guard_runs, self._has_critic = False, self.settings(Wiring).has_critic
        # Best effort meets every driver, and no publisher waits on it. Lockstep loses nothing.
        sensed, sent = (HISTORY_QOS, RELIABLE) if self._lockstep else (BEST_EFFORT, BEST_EFFORT)
        recorded = {
            **dict.fromkeys(profile.range_topics, (range_message_type(profile), sensed)),
            **dict.fromkeys(topics.SIGNAL_TOPICS.values(), ("std_msgs/msg/Float64", sent)),
            **dict.fromkeys(
                (topics.CRITIC_STEP, topics.WANTED, topics.EXECUTED, topics.SIM_STATE),
                (NUMBERS, HISTORY_QOS),
            ),
            **({} if self._has_critic else PILOT_TOPICS),
            topics.WHEEL_SPEEDS: (NUMBERS, sent),
            topics.GUARD_EVENTS: (TEXT, HISTORY_QOS),
            topics.DIAGNOSTICS: ("diagnostic_msgs/msg/DiagnosticArray", sent),
            topics.TELEOP: (COMMAND_TYPES["twist"], BEST_EFFORT),
            topics.TELEOP_STAMPED: (COMMAND_TYPES["twist_stamped"], BEST_EFFORT),
            # Last, because a simulator starts once this is listened to.
            profile.odometry_topic: (ODOMETRY_TYPE, sensed),
        }
        self._note_run(groups, [*recorded, profile.command_topic, run_record.POLICY_TOPIC])
        if profile.command_type == "auto" and not self._lockstep:
            self._looking = self.every(LOOK_S, self._look_for_commands)
        else:
            type_name = COMMAND_TYPES.get(profile.command_type, COMMAND_TYPES["twist"])
            recorded = {profile.command_topic: (type_name, sent)} | recorded
        for topic, (type_name, qos) in recorded.items():
            self.record(topic, type_name, qos)

    def on_message(self, topic: str, type_name: str, data: bytes) -> None:
        if self._lockstep and topic == self._odometry_topic:
            seconds, nanoseconds = STAMP.unpack_from(data)
            self._odometry_ns = seconds * 10**9 + nanoseconds
        elif type_name == TEXT and topic == self.resolve_topic_name(topics.GUARD_EVENTS):
            self._guard_runs = ENDED.text.encode() not in data
        super().on_message(topic, type_name, data)

    def time_ns(self) -> int:
        """In lockstep, /clock runs ahead of the messages that still wait for us."""
        return self._odometry_ns if self._lockstep else super().time_ns()

    def expects_more(self) -> bool:
        return self._guard_runs

    def _note_run(self, groups: tuple[type[Settings], ...], own_topics: list[str]) -> None:
        settings = {k: v for group in groups for k, v in self.settings(group).model_dump().items()}
        settings |= self.settings(Wiring).model_dump(include={"world", "simulator"})
        policy = self.settings(RobotChoice).policy
        if not self._has_critic:  # a bag holds a policy only to repeat the critic's steps
            settings["policy"] = ""
        elif is_file(policy):
            learner = esn_agent(policy, self._profile, self.settings(LearnerSettings)).settings
            settings |= learner.model_dump()
            content = np.fromfile(Path(policy).expanduser(), np.uint8)
            layout = typestore().types["std_msgs/msg/MultiArrayLayout"]([], 0)
            topic = self.resolve_topic_name(run_record.POLICY_TOPIC)
            self.on_message(topic, BYTES, encode(BYTES, layout=layout, data=content))
        self.note_settings(
            {
                "profile": self._profile.model_dump(exclude_unset=True),
                "settings": settings,
                "topics": {topic: self.resolve_topic_name(topic) for topic in own_topics},
            }
        )

    def _look_for_commands(self) -> None:
        """Listening for a type of our own choice would mislead the guard about the robot's."""
        topic = self._profile.command_topic
        for publisher in self.get_publishers_info_by_topic(self.resolve_topic_name(topic)):
            if publisher.node_name == "guard" and not self._looking.is_canceled():
                self._looking.cancel()
                self.record(topic, publisher.topic_type, BEST_EFFORT)

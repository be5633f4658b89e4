"""What a running robot tells of itself."""

import signal
import time
from threading import Event
from typing import get_args

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile

from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.messages import TEXT
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.base import LATCHED_QOS
from cbrl_ros.nodes.commands import robot_listeners
from cbrl_ros.nodes.message_types import has_tf, message_class
from cbrl_ros.nodes.namespace_check import DISCOVERY_S
from cbrl_ros.nodes.namespaces import checked_namespace
from cbrl_ros.robot.motion import COMMAND_TYPES, ODOMETRY_TYPE
from cbrl_ros.robot.profile_fields import RangeType
from cbrl_ros.robot.survey.frames import FrameTree
from cbrl_ros.tools.check_node import CheckNode, check_node
from cbrl_ros.tools.check_settings import CheckSettings
from cbrl_ros.tools.diagnosis import short_type
from cbrl_ros.tools.draft import Draft
from cbrl_ros.tools.init_from_bag import TF
from cbrl_ros.tools.measuring import measure
from cbrl_ros.tools.standalone import handling, own_context

LOOK_S, STEADY_LOOKS = 0.05, 15
TWISTS = COMMAND_TYPES["twist"], COMMAND_TYPES["twist_stamped"]
NO_ROBOT = (
    "No odometry is published: start the robot's driver, and see that both computers have the "
    "same ROS_DOMAIN_ID and ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET."
)


def hear_robot(settings: CheckSettings, draft: Draft) -> list[str]:
    """Gives notes."""
    with own_context() as (context, ending):
        topics, frames = _look_around(settings, context, ending)
        own, _ = draft.choose_topics(topics, settings.namespace)
        if own.strip("/") != settings.namespace.strip("/"):
            raise UserError(f"The only robot is in another namespace: give --namespace {own[1:]}.")
        with handling(signal.default_int_handler):  # Ctrl-C must end a question
            draft.take_sizes(frames)
        with check_node(draft.profile(), settings, context, ending) as node:
            node.discovered_at = 0.0  # this context has looked around for long enough
            _listen(node, draft, frames)
            if not settings.nudge:
                return []
            with node.driving():
                return measure(node, draft)


def _listen(node: CheckNode, draft: Draft, frames: FrameTree) -> None:
    if any(heard.undecodable or not heard.messages for heard in (*node.sensors, node.odometry)):
        raise UserError(node.report(node.profile).problems[0])
    for _ in range(2):  # a stall may have spoilt the first rates
        draft.take_messages(node.sensors, node.odometry, frames)
        node.profile = draft.profile()
        if not (problems := node.report(node.profile, with_ranges=False).problems):
            return
        node.outlast_stalls()
    raise UserError(problems[0])


def _look_around(
    settings: CheckSettings, context: Context, ending: Event
) -> tuple[list[Topic], FrameTree]:
    namespace = checked_namespace(settings.namespace)
    node = Node("init", context=context, namespace=namespace, enable_rosout=False)
    frames = FrameTree()
    node.create_subscription(
        message_class(TEXT), "robot_description", frames.add_description, LATCHED_QOS
    )
    for topic in ("/tf_static", "tf_static") * has_tf():
        qos = QoSProfile(depth=100, durability=LATCHED_QOS.durability)
        node.create_subscription(message_class(TF), topic, frames.add_transforms, qos)
    spinner, started = SingleThreadedExecutor(context=context), time.monotonic()
    spinner.add_node(node)
    topics: list[Topic] = []
    steady = 0
    try:
        # Discovery brings a robot piece by piece, so the list must be whole and stay the same.
        while True:
            time.sleep(LOOK_S)
            spinner.spin_once(timeout_sec=0)
            if ending.is_set():
                raise KeyboardInterrupt
            earlier, topics = topics, _topics(node)
            steady = (steady + 1) * (topics == earlier)
            types, waited = {topic.type for topic in topics}, time.monotonic() - started
            has_ranges = any(short_type(kind) in get_args(RangeType) for kind in types)
            is_whole = ODOMETRY_TYPE in types and has_ranges and types.intersection(TWISTS)
            if steady >= STEADY_LOOKS and is_whole and waited > DISCOVERY_S:
                return topics, frames
            if waited > max(settings.wait, DISCOVERY_S):
                if ODOMETRY_TYPE not in types:
                    raise UserError(NO_ROBOT)
                return topics, frames
    finally:
        node.destroy_node()


def _topics(node: Node) -> list[Topic]:
    """Those that are published, and the commands that a robot listens for."""
    found = set()
    for name, _ in node.get_topic_names_and_types():
        published = {each.topic_type for each in node.get_publishers_info_by_topic(name)}
        heard = {each.topic_type for each in robot_listeners(node, name)}
        found |= {
            (name, kind) for kind in published.difference(TWISTS) | heard.intersection(TWISTS)
        }
    return [Topic(name, kind, "cdr", "", 1) for name, kind in sorted(found)]

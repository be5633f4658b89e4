"""What a running robot tells of itself."""

import time
from threading import Event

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
from cbrl_ros.robot.survey.frames import FrameTree
from cbrl_ros.tools.check_node import check_node
from cbrl_ros.tools.check_settings import CheckSettings
from cbrl_ros.tools.draft import Draft
from cbrl_ros.tools.init_from_bag import TF
from cbrl_ros.tools.measuring import measure
from cbrl_ros.tools.moves import Hindered
from cbrl_ros.tools.standalone import own_context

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
    draft.take_sizes(frames)  # outside the context, in which Ctrl-C would not end a question
    with (
        own_context() as (context, ending),
        check_node(draft.profile(), settings, context, ending) as node,
    ):
        if any(heard.undecodable or not heard.messages for heard in (*node.sensors, node.odometry)):
            raise UserError(node.report(node.profile).problems[0])
        draft.take_messages(node.sensors, node.odometry, frames)
        node.profile = draft.profile()
        if problems := node.report(node.profile, with_ranges=False).problems:
            raise UserError(problems[0])
        if not settings.nudge:
            return []
        try:
            with node.driving():
                return measure(node, draft)
        except Hindered as hindrance:
            raise UserError(str(hindrance)) from None


def _look_around(
    settings: CheckSettings, context: Context, ending: Event
) -> tuple[list[Topic], FrameTree]:
    namespace = checked_namespace(settings.namespace)
    node, frames = (
        Node("init", context=context, namespace=namespace, enable_rosout=False),
        FrameTree(),
    )
    node.create_subscription(
        message_class(TEXT), "robot_description", frames.add_description, LATCHED_QOS
    )
    for topic in ("/tf_static", "tf_static") * has_tf():
        qos = QoSProfile(depth=100, durability=LATCHED_QOS.durability)
        node.create_subscription(message_class(TF), topic, frames.add_transforms, qos)
    spinner, started = SingleThreadedExecutor(context=context), time.monotonic()
    spinner.add_node(node)
    try:
        while True:
            spinner.spin_once(timeout_sec=0.1)
            if ending.is_set():
                raise KeyboardInterrupt
            if (waited := time.monotonic() - started) > DISCOVERY_S:
                topics = _topics(node)
                if any(topic.type == ODOMETRY_TYPE for topic in topics):
                    return topics, frames
                if waited > settings.wait:
                    raise UserError(NO_ROBOT)
    finally:
        node.destroy_node()


def _topics(node: Node) -> list[Topic]:
    """Those that are published, and the commands that a robot listens for."""
    twists, found = (COMMAND_TYPES["twist"], COMMAND_TYPES["twist_stamped"]), set()
    for name, _ in node.get_topic_names_and_types():
        published = {each.topic_type for each in node.get_publishers_info_by_topic(name)}
        heard = {each.topic_type for each in robot_listeners(node, name)}
        found |= {
            (name, kind) for kind in published.difference(twists) | heard.intersection(twists)
        }
    return [Topic(name, kind, "cdr", "", 1) for name, kind in sorted(found)]

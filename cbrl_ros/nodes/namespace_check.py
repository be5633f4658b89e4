"""Who else is in a namespace: another guard, or a robot that a simulation must leave alone."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.context import Context
from rclpy.node import Node, NodeNameNonExistentError

from cbrl_ros.control import topics
from cbrl_ros.errors import UserError
from cbrl_ros.nodes.commands import robot_listeners
from cbrl_ros.robot.motion import ODOMETRY_TYPE
from cbrl_ros.robot.profile import Profile

DISCOVERY_S = 3.5  # Fast DDS announces a node every 3 s, and a newcomer may miss the first
CHECK_S = 0.1
CONFIRMING_S = 0.5  # a node that is starting or ending is known only in part for a moment
SENSOR_TYPES = ("sensor_msgs/", ODOMETRY_TYPE)


class NamespaceCheck:
    """Has `passed` once discovery found no objection, and `failed` whenever one lasts."""

    def __init__(self, find_objection: Callable[[], str]) -> None:
        self._find_objection, self.objection = find_objection, ""
        self._started = self._objected_at = time.monotonic()
        self.passed = self.failed = False

    def check(self) -> bool:
        """Call it every CHECK_S. Gives `failed`."""
        if self.failed:
            return True
        earlier = self.objection
        now, self.objection = time.monotonic(), self._find_objection()
        if not self.objection:
            self.passed |= now - self._started > DISCOVERY_S
        elif not earlier:
            self._objected_at = now
        elif now - self._objected_at > CONFIRMING_S:
            self.failed = True
        return self.failed

    def raise_if_failed(self) -> None:
        """Not from a callback, where the executor would print a traceback."""
        if self.failed:
            raise UserError(self.objection)

    def wait(self, probe: Node) -> None:
        """Until the check has passed, for a `probe` that exists only to look."""
        try:
            while not (self.check() or self.passed):
                time.sleep(CHECK_S)
        finally:
            probe.destroy_node()
        self.raise_if_failed()


def count_publishers(node: Node, topic: str) -> int:
    return int(node.count_publishers(node.resolve_topic_name(topic)))


def other_guard(node: Node, own: int) -> str:
    """An objection if the namespace has more than `own` guards."""
    if count_publishers(node, topics.EXECUTED) <= own:
        return ""
    return (
        f"Another run already commands the robot in {node.get_namespace()}; end it first, or "
        "give another namespace for another robot."
    )


def other_robot(node: Node, profile: Profile, own: int) -> str:
    """An objection if the namespace has more than `own` robots, whatever their kind."""
    advice = "a simulation could move it, so give another namespace"
    for topic in (profile.odometry_topic, *profile.range_topics):
        if count_publishers(node, topic) > own:
            return f"Another robot publishes {node.resolve_topic_name(topic)}; {advice}."
    drivers = [each for each in robot_listeners(node, profile.command_topic) if _senses(node, each)]
    if len(drivers) > own:
        return f"Another robot obeys {node.resolve_topic_name(profile.command_topic)}; {advice}."
    return ""


def refuse_second_deployment(namespace: str) -> None:
    """Asks before any node has started, since each would disturb its twin."""
    context = Context()
    context.init(args=[], initialize_logging=False)
    try:
        node = Node(
            "deploy_check",
            context=context,
            namespace=namespace,
            enable_rosout=False,
            start_parameter_services=False,
        )
        NamespaceCheck(lambda: other_guard(node, own=0)).wait(node)
    finally:
        context.destroy()


def _senses(node: Node, listener: Any) -> bool:
    if not listener.node_namespace.startswith("/"):  # discovery has yet to name its node
        return False
    try:
        published = node.get_publisher_names_and_types_by_node(
            listener.node_name, listener.node_namespace
        )
    except NodeNameNonExistentError:
        return False
    return any(kind.startswith(SENSOR_TYPES) for _, kinds in published for kind in kinds)

"""The guard's subscriptions to switches: bumpers, cliff sensors, wheel drops, the stop button."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data

from cbrl_ros.nodes.base import LOOP_QOS
from cbrl_ros.nodes.channel import Fault
from cbrl_ros.nodes.distributions import SubscriptionEventCallbacks
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.robot.hazards import SWITCH_TYPE, Hazard, HazardSource, hazard_sources
from cbrl_ros.robot.profile import Profile


def subscribe_to_switch(node: Node, topic: str, callback: Callable[[Any], None]) -> None:
    """No one subscription hears a best-effort, a reliable and a latched switch each at its best."""
    for qos in (qos_profile_sensor_data, QoSProfile(depth=10), LOOP_QOS):
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        node.create_subscription(
            message_class(SWITCH_TYPE), topic, callback, qos, event_callbacks=quiet
        )


class HazardInputs:
    """Calls `on_change` with all present hazards. Many drivers publish only a change, so silence
    is no fault; a topic that nothing publishes is.
    """

    def __init__(
        self, node: Node, profile: Profile, on_change: Callable[[set[Hazard]], None]
    ) -> None:
        self._node, self._on_change = node, on_change
        self._sources = hazard_sources(profile)
        self._present: dict[str, set[Hazard]] = {source.topic: set() for source in self._sources}
        for source in self._sources:
            heard = partial(self._on_message, source)
            if source.type_name == SWITCH_TYPE:
                subscribe_to_switch(node, source.topic, heard)
            else:
                kind = message_class(source.type_name)
                node.create_subscription(kind, source.topic, heard, qos_profile_sensor_data)

    def fault(self) -> Fault | None:
        for topic, type_name, _ in self._sources:
            found = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
            if not any(publisher.topic_type == type_name for publisher in found):
                return Fault(
                    "no hazard sensor",
                    f"nothing publishes {type_name} on {topic}; start its driver, or take the "
                    "topic out of the profile",
                )
        return None

    def _on_message(self, source: HazardSource, message: Any) -> None:
        if (hazards := source.read(message)) != self._present[source.topic]:
            self._present[source.topic] = hazards
            self._on_change(set().union(*self._present.values()))

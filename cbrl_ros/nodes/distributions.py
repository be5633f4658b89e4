"""What differs between the distributions of ROS 2, from Humble on."""

from importlib.util import find_spec
from typing import Any

import rclpy.executors

if find_spec("rclpy.event_handler"):
    from rclpy.event_handler import SubscriptionEventCallbacks
else:
    from rclpy.qos_event import SubscriptionEventCallbacks

__all__ = ["SubscriptionEventCallbacks", "fastest_executor"]


def fastest_executor() -> Any:
    """EventsExecutor came with rclpy 7.1.4, in the middle of Jazzy."""
    if find_spec("rclpy.experimental"):
        from rclpy.experimental import EventsExecutor

        return EventsExecutor()
    return rclpy.executors.SingleThreadedExecutor()

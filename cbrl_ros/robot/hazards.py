"""Bumpers, cliff sensors and wheel drops, and what a robot reports of its own reflexes.

Messages are read by their field names alone.
"""

from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from cbrl_ros.robot.profile import Profile

SWITCH_TYPE = "std_msgs/msg/Bool"
VECTOR_TYPE = "irobot_create_msgs/msg/HazardDetectionVector"


class Hazard(Enum):
    """In the order of the constants of irobot_create_msgs/HazardDetection."""

    BACKUP_LIMIT = "the robot refuses to reverse"
    BUMP = "a bumper is pressed"
    CLIFF = "a cliff sensor sees no floor"
    STALL = "the robot reports that its wheels are stalled"
    WHEEL_DROP = "a wheel has left the floor"
    PROXIMITY = "the robot slows down by itself near an obstacle"


class HazardSource(NamedTuple):
    topic: str
    type_name: str
    read: Callable[[Any], set[Hazard]]


def hazard_sources(profile: Profile) -> list[HazardSource]:
    switches = {
        Hazard.BUMP: profile.bumper_topics,
        Hazard.CLIFF: profile.cliff_topics,
        Hazard.WHEEL_DROP: profile.wheel_drop_topics,
    }
    return [
        HazardSource(topic, SWITCH_TYPE, partial(_read_switch, hazard))
        for hazard, topics in switches.items()
        for topic in topics
    ] + [HazardSource(topic, VECTOR_TYPE, _read_vector) for topic in profile.hazard_vector_topics]


def _read_switch(hazard: Hazard, message: Any) -> set[Hazard]:
    return {hazard} if message.data else set()


def _read_vector(message: Any) -> set[Hazard]:
    """A kind from a later firmware counts as a bump: the robot stops and backs away."""
    kinds = dict(enumerate(Hazard))
    return {kinds.get(detection.type, Hazard.BUMP) for detection in message.detections}

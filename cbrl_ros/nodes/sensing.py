"""A node that subscribes to a robot's ranges and odometry."""

import math
from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data

from cbrl_ros.arrays import Floats
from cbrl_ros.nodes.base import LOOP_QOS
from cbrl_ros.nodes.channel import Channel
from cbrl_ros.nodes.message_types import message_class
from cbrl_ros.nodes.readings import Readings
from cbrl_ros.nodes.robot_node import RobotNode
from cbrl_ros.nodes.settings import Wiring
from cbrl_ros.robot.motion import pose_of
from cbrl_ros.robot.ranges import RangeSource, range_message_type, range_sources, stamp_seconds
from cbrl_ros.settings import Settings


class SensingNode(RobotNode):
    """Keeps `readings` up to date, and calls `on_reading` after each message that it takes."""

    def __init__(self, name: str, *groups: type[Settings], **options: Any) -> None:
        super().__init__(name, *groups, **options)
        self.lockstep = self.settings(Wiring).lockstep
        self.readings = Readings(self.profile)
        self.last_arrival = -math.inf
        if self.settings(Wiring).steps_topic:
            return
        # Best effort meets every driver. In lockstep a lost reading would stall the run.
        qos = LOOP_QOS if self.lockstep else qos_profile_sensor_data
        range_class = message_class(range_message_type(self.profile))
        for index, source in enumerate(range_sources(self.profile)):
            on_ranges = partial(self._on_ranges, index, source)
            self.create_subscription(range_class, source.topic, on_ranges, qos)
        self.create_subscription(Odometry, self.profile.odometry_topic, self._on_odometry, qos)

    def on_reading(self) -> None:
        pass

    def on_pose(self) -> None:
        pass

    def on_distances(self, topic: int, distances: float | Floats, message: Any) -> None:
        """The ranges of one message on `profile.range_topics[topic]`, not cut at the reach."""

    def _on_ranges(self, index: int, source: RangeSource, message: Any) -> None:
        now = self._arrival()
        channel = self.readings.sensors[index]
        if self._accept(channel, message, now):
            self.readings.distances[source.sensors] = distances = source.measure(message)
            self.readings.ranges[source.sensors] = ranges = source.clip(distances)
            channel.valid = not math.isnan(ranges if isinstance(ranges, float) else ranges.sum())
            self.readings.beams = source.points()
            self.on_distances(index, distances, message)
            self.on_reading()

    def _on_odometry(self, message: Odometry) -> None:
        now = self._arrival()
        channel = self.readings.odometry
        if self._accept(channel, message, now):
            pose = pose_of(message)
            channel.valid = bool(np.isfinite(pose).all())
            if channel.valid:
                self.readings.pose = pose
                self.on_pose()
            self.on_reading()

    def _arrival(self) -> float:
        if self.lockstep:
            return 0.0
        now = self.now()
        if now < self.last_arrival:
            self.readings.forget()
        self.last_arrival = now
        return now

    def _accept(self, channel: Channel, message: Any, now: float) -> bool:
        if not self.lockstep:
            return channel.accept(stamp_seconds(message), now)
        channel.stamp, channel.fresh = stamp_seconds(message) or 0.0, True
        return True

"""The player node: it gives a bag's steps to the critic and the actor, and notes their answers.

It publishes no command of any kind, whatever the bag holds.
"""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from cbrl_ros.bags.drive import critic_steps, read_drive
from cbrl_ros.bags.predictions import WHEELS
from cbrl_ros.bags.replay import as_recorded, steps_to_replay
from cbrl_ros.bags.series import Series
from cbrl_ros.bags.settings import BagChoice, Playback, PlayedBag
from cbrl_ros.control import topics
from cbrl_ros.control.topics import CriticStep, Signals
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS, BaseNode, time_message
from cbrl_ros.nodes.settings import Wiring
from cbrl_ros.nodes.simulation.driver_messages import DriverMessages, odometry_message
from cbrl_ros.progress import progress_bar
from cbrl_ros.robot.kinematics import twist_from_wheels

TICK_S = 0.005
LONGEST_PAUSE_S = 1.0
UNKNOWN = Signals(*[np.nan] * len(Signals._fields))


class PlayerNode(BaseNode):
    """A step is played when it is due and the last one has been answered, so none is lost."""

    def __init__(self, **options: Any) -> None:
        super().__init__("player", PlayedBag, BagChoice, Playback, Wiring, **options)
        self._choice = self.settings(BagChoice)
        self._drive = read_drive(self.settings(PlayedBag).bag, self._choice)
        self._profile = profile = critic_steps(self._drive)[0]
        self.sensor_count = profile.sensor_count
        self._steps = steps_to_replay(self._drive, self._choice.policy)
        self._answers = np.empty((len(self._steps), len(UNKNOWN) + len(WHEELS)))
        self._played = self._judged = self._acted = 0
        self._due = 0.0
        self._progress = ExitStack()
        self._advance = self._progress.enter_context(progress_bar("Replaying", len(self._steps)))

        self._publish_step = self.record_publisher(self.settings(Wiring).steps_topic, HISTORY_QOS)
        self._clock_publisher = self.create_publisher(Clock, "/clock", 1)
        self._odometry = self.create_publisher(Odometry, profile.odometry_topic, LOOP_QOS)
        # RViz has no display for raw intensities.
        self._driver = None if profile.reads_intensities else DriverMessages(profile)
        self._range_publishers = [
            self.create_publisher(self._driver.message_class, topic, LOOP_QOS)
            for topic in profile.range_topics
            if self._driver
        ]
        self.on_record(topics.CRITIC_STEP, self._on_critic, HISTORY_QOS)
        self.on_record(topics.WANTED, self._on_actor, LOOP_QOS)
        self.every(TICK_S, self._play)

    def close(self) -> None:
        from cbrl_ros.report.replay_page import write_replay_results

        self._progress.close()
        if done := min(self._judged, self._acted):
            columns, times = (*Signals._fields, *WHEELS), self._steps.given.time
            replayed = Series(columns, times[:done], self._answers[:done])
            repeated = as_recorded(self._drive.run, self._profile, self._choice.policy)
            folder = Path(self.settings(Wiring).out)
            print(write_replay_results(folder, self._drive, replayed, repeated), flush=True)

    def _play(self) -> None:
        if min(self._judged, self._acted) < self._played or time.monotonic() < self._due:
            return
        if self._played == len(self._steps):
            self.finish()
            return
        given, ranges = self._steps[self._played]
        self._publish_step(CriticStep(given, UNKNOWN, ranges).pack())
        stamp = time_message(given.stamp)
        self._clock_publisher.publish(Clock(clock=stamp))
        wheels = np.array([given.left, given.right])
        motion = twist_from_wheels(wheels, self._profile.wheel_separation)
        self._odometry.publish(odometry_message(given.pose[0], *motion, stamp))
        messages = self._driver.messages(ranges, stamp) if self._driver else []
        for publisher, message in zip(self._range_publishers, messages, strict=True):
            publisher.publish(message)
        self._played += 1
        self._advance(1)
        self._schedule_next()

    def _schedule_next(self) -> None:
        if rate := self.settings(Playback).rate:
            interval = float(np.ptp(self._steps.given.time[self._played - 1 : self._played + 1]))
            # A late step does not make the next ones hurry.
            began = max(self._due, time.monotonic() - 2 * TICK_S)
            self._due = began + min(interval, LONGEST_PAUSE_S) / rate

    def _on_critic(self, data: Any) -> None:
        self._answers[self._judged, : len(UNKNOWN)] = CriticStep.unpack(data).signals
        self._judged += 1
        self._play()

    def _on_actor(self, data: Any) -> None:
        self._answers[self._acted, len(UNKNOWN) :] = data[1:3]
        self._acted += 1
        self._play()

"""The actor node. It answers each of the critic's outputs with wanted wheel speeds."""

from typing import Any

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.controllers import esn_agent
from cbrl_ros.control.critic_output import CriticOutput
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.control.topics import CriticStep, Wanted
from cbrl_ros.nodes.base import HISTORY_QOS, LOOP_QOS
from cbrl_ros.nodes.sensing import SensingNode
from cbrl_ros.nodes.settings import RobotChoice, Wiring


class ActorNode(SensingNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("actor", LearnerSettings, **options)
        choice, learner = self.settings(RobotChoice), self.settings(LearnerSettings)
        self._actor = esn_agent(choice.policy, self.profile, learner, [choice.seed]).actor
        self._output: Floats | None = None
        self._publish_wanted = self.record_publisher(topics.WANTED, LOOP_QOS)
        self.on_record(topics.CRITIC_OUTPUT, self._on_output, LOOP_QOS)
        if steps_topic := self.settings(Wiring).steps_topic:
            self.on_record(steps_topic, self._on_recorded_step, HISTORY_QOS)

    def decide(self, output: CriticOutput) -> Floats:
        """Left and right wheel speeds in m/s."""
        wheels: Floats = self._actor.act(output, self.readings.ranges[None].copy())[0]
        return wheels

    def on_reading(self) -> None:
        if self._output is None or (self.lockstep and not self.readings.all_fresh):
            return
        packed, self._output = self._output, None
        self.readings.mark_used()
        output = CriticOutput.unpack(packed[1:])
        left, right = self.decide(output).tolist()
        self._publish_wanted(Wanted(packed[0], left, right))

    def _on_output(self, data: Any) -> None:
        self._output = np.array(data)
        self.on_reading()

    def _on_recorded_step(self, data: Any) -> None:
        step = CriticStep.unpack(data)
        self.readings.ranges, self.readings.pose = step.ranges, step.given.pose[0]
        for channel in (*self.readings.sensors, self.readings.odometry):
            channel.fresh = True
        self.on_reading()

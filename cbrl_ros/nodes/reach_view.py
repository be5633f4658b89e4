"""Draws the robot and its goal for RViz."""

import math
from typing import Any

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from cbrl_ros.control.topics import ACTOR_STEP, ActorStep, CriticStep, Given, Signals
from cbrl_ros.nodes.base import LOOP_QOS
from cbrl_ros.nodes.view import CIRCLE, ORANGE, ViewNode
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.tasks.reach import Reach


class ReachViewNode(ViewNode):
    """The number beside the robot is the step's reward."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._goal_marker = self.create_publisher(MarkerArray, "view/goal", 1)
        self.on_record(ACTOR_STEP, self._on_reach_step, LOOP_QOS)

    def _on_reach_step(self, data: Any) -> None:
        fields = len(ActorStep._fields)
        step, ranges = ActorStep(*data[:fields]), np.array(data[fields:])
        given = Given._make(getattr(step, name, 0.0) for name in Given._fields)
        signals = Signals._make([0.0] * len(Signals._fields))._replace(value=step.reward)
        self._on_step(CriticStep(given, signals, ranges).pack())
        ring = self._lines("goal", Marker.LINE_STRIP, [], ORANGE, 0.2)
        ring.action = Marker.DELETE
        if self._path and not (step.idle or math.isnan(step.goal_x)):
            pose = np.array([self._path[-1].real, self._path[-1].imag, self._yaw])
            x, y = carried(np.array([step.goal_x, step.goal_y]), given.pose[0], pose)
            points = complex(x, y) + Reach(robot=self._profile).tolerance * CIRCLE
            ring = self._lines("goal", Marker.LINE_STRIP, points, ORANGE, 0.2)
        self._goal_marker.publish(MarkerArray(markers=[ring]))

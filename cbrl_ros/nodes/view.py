"""Draws the robot, its rays, its path and the walls for RViz, with no need of tf."""

import math
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from cbrl_ros.control import topics
from cbrl_ros.control.topics import CriticStep, SimState
from cbrl_ros.nodes.base import LATCHED_QOS, LOOP_QOS, BaseNode
from cbrl_ros.nodes.settings import RobotChoice, Wiring
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.sdf import load_world
from cbrl_ros.worlds.world import World

DRAW_S = 0.05
PATH_STEPS = 300
CIRCLE = np.exp(1j * np.linspace(0, math.tau, 25))
GREY = ColorRGBA(r=0.8, g=0.8, b=0.8, a=1.0)
BLUE = ColorRGBA(r=0.2, g=0.55, b=0.9, a=1.0)
ORANGE = ColorRGBA(r=1.0, g=0.55, b=0.1, a=1.0)


class ViewNode(BaseNode):
    """Points are complex numbers: in the frame `world` if there is one, and else in `odom`."""

    def __init__(self, **options: Any) -> None:
        super().__init__("view", RobotChoice, Wiring, **options)
        self._profile = load_profile(self.settings(RobotChoice).robot)
        self._world = world = self.settings(Wiring).world
        self._markers = self.create_publisher(MarkerArray, "view/robot", 1)
        self._path: deque[complex] = deque(maxlen=PATH_STEPS)
        self._yaw = 0.0
        self._step: CriticStep | None = None
        self.on_record(topics.CRITIC_STEP, self._on_step, LOOP_QOS)
        if world:
            self.on_record(topics.SIM_STATE, lambda data: self._move(SimState(*data)), LOOP_QOS)
            walls = self._lines("walls", Marker.LINE_LIST, _sides(load_world(world)), GREY, 0.15)
            publisher = self.create_publisher(MarkerArray, "view/walls", LATCHED_QOS)
            publisher.publish(MarkerArray(markers=[walls]))
        self.every(DRAW_S, self._draw)

    def _on_step(self, data: Any) -> None:
        self._step = CriticStep.unpack(data)
        if not self._world:
            self._move(self._step.given)

    def _move(self, pose: Any) -> None:
        self._path.append(complex(pose.x, pose.y))
        self._yaw = pose.yaw

    def _draw(self) -> None:
        step, self._step, profile = self._step, None, self._profile
        if step is None or not self._path:
            return
        centre, heading = self._path[-1], np.exp(1j * self._yaw)
        body = centre + profile.radius * heading * np.append(0, CIRCLE)
        lengths = profile.radius + np.nan_to_num(step.ranges)[:, None] * [0, 1]
        rays = centre + heading * np.exp(1j * profile.bearings)[:, None] * lengths
        colour = ORANGE if step.signals.penalty < 0 else BLUE
        label = self._lines("value", Marker.TEXT_VIEW_FACING, [], GREY, 0.8)
        label.pose.position = _point(centre + 2j * profile.radius)
        label.scale.z, label.scale.x = label.scale.x, 0.0
        label.text = f"{'learning' if step.given.learning else 'frozen'}\n{step.signals.value:.2f}"
        markers = [
            self._lines("body", Marker.LINE_STRIP, body, colour, 0.2),
            self._lines("rays", Marker.LINE_LIST, rays.ravel(), colour, 0.05),
            self._lines("path", Marker.LINE_STRIP, [*self._path, centre], GREY, 0.05),
            label,
        ]
        self._markers.publish(MarkerArray(markers=markers))

    def _lines(self, name: str, kind: int, points: Any, colour: ColorRGBA, width: float) -> Marker:
        """`width` is in body radii."""
        marker = Marker(ns=name, type=kind, color=colour, points=list(map(_point, points)))
        marker.header.frame_id = "world" if self._world else "odom"
        marker.scale.x = width * self._profile.radius
        return marker


def _point(place: complex) -> Point:
    return Point(x=float(place.real), y=float(place.imag))


def _sides(world: World) -> list[complex]:
    """Both ends of each side of each outline."""
    outlines = [np.append(corners, corners[:1], axis=0) @ [1, 1j] for corners in world.polygons]
    outlines += [complex(x, y) + radius * CIRCLE for x, y, radius in world.circles]
    return [end for outline in outlines for end in np.repeat(outline, 2)[1:-1]]

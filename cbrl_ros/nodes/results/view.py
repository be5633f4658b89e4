"""Draws the robot, its rays, its path and the walls for RViz, with no need of tf."""

import math
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from cbrl_ros.arrays import Floats
from cbrl_ros.control import topics
from cbrl_ros.control.topics import ActorStep
from cbrl_ros.nodes.base import LATCHED_QOS, LOOP_QOS
from cbrl_ros.nodes.results.steps import Step, on_steps
from cbrl_ros.nodes.robot_node import RobotNode
from cbrl_ros.robot.kinematics import carried
from cbrl_ros.tasks.reach import Reach
from cbrl_ros.worlds.world import World

DRAW_S = 0.05
PATH_STEPS = 300
CIRCLE = np.exp(1j * np.linspace(0, math.tau, 25))
GREY = ColorRGBA(r=0.8, g=0.8, b=0.8, a=1.0)
BLUE = ColorRGBA(r=0.2, g=0.55, b=0.9, a=1.0)
ORANGE = ColorRGBA(r=1.0, g=0.55, b=0.1, a=1.0)


class ViewNode(RobotNode):
    """Points are complex numbers: in the frame `world` if there is one, and else in `odom`."""

    def __init__(self, **options: Any) -> None:
        super().__init__("view", **options)
        self._markers = self.create_publisher(MarkerArray, "view/robot", 1)
        self._goal_marker = self.create_publisher(MarkerArray, "view/goal", 1)
        self._path: deque[complex] = deque(maxlen=PATH_STEPS)
        self._yaw = 0.0
        self._step: Step | None = None
        on_steps(self, self.profile, self._on_step, LOOP_QOS)
        if self.world:
            self.on_record(topics.SIM_STATE, lambda data: self._move(*data[1:4]), LOOP_QOS)
            walls = self._lines("walls", Marker.LINE_LIST, _sides(self.world), GREY, 0.15)
            publisher = self.create_publisher(MarkerArray, "view/walls", LATCHED_QOS)
            publisher.publish(MarkerArray(markers=[walls]))
        self.every(DRAW_S, self._draw)

    def _on_step(self, step: Step) -> None:
        self._step = step
        if not self.world:
            self._move(*step.pose)

    def _move(self, x: float, y: float, yaw: float) -> None:
        self._path.append(complex(x, y))
        self._yaw = yaw

    def _draw(self) -> None:
        step, self._step, profile = self._step, None, self.profile
        if step is None or not self._path:
            return
        centre, heading = self._path[-1], np.exp(1j * self._yaw)
        corners = profile.outline.corners
        rim = np.append(corners, corners[0]) if len(corners) else profile.radius * CIRCLE
        body = centre + heading * np.append(0, rim)
        sight = np.exp(1j * profile.bearings) * np.nan_to_num(step.ranges)
        rays = centre + heading * (profile.rim_points[:, None] + sight[:, None] * [0, 1])
        colour = ORANGE if step.signals.penalty < 0 else BLUE
        label = self._lines("value", Marker.TEXT_VIEW_FACING, [], GREY, 0.8)
        label.pose.position = _point(centre + 2j * profile.radius)
        label.scale.z, label.scale.x = label.scale.x, 0.0
        number = step.signals.reward if step.pilot else step.signals.value
        label.text = f"{'learning' if step.learning else 'frozen'}\n{number:.2f}"
        markers = [
            self._lines("body", Marker.LINE_STRIP, body, colour, 0.2),
            self._lines("rays", Marker.LINE_LIST, rays.ravel(), colour, 0.05),
            self._lines("path", Marker.LINE_STRIP, [*self._path, centre], GREY, 0.05),
            label,
        ]
        self._markers.publish(MarkerArray(markers=markers))
        if step.pilot:
            self._draw_goal(step.pilot, step.pose)

    def _draw_goal(self, step: ActorStep, odometry: Floats) -> None:
        pose = np.array([self._path[-1].real, self._path[-1].imag, self._yaw])
        x, y = carried(np.array([step.goal_x, step.goal_y]), odometry, pose)
        shown = not (step.idle or math.isnan(x))
        points = complex(x, y) + Reach(robot=self.profile).tolerance * CIRCLE if shown else []
        ring = self._lines("goal", Marker.LINE_STRIP, points, ORANGE, 0.2)
        ring.action = Marker.ADD if shown else Marker.DELETE
        self._goal_marker.publish(MarkerArray(markers=[ring]))

    def _lines(self, name: str, kind: int, points: Any, colour: ColorRGBA, width: float) -> Marker:
        """`width` is in body radii."""
        marker = Marker(ns=name, type=kind, color=colour, points=list(map(_point, points)))
        marker.header.frame_id = "world" if self.world else "odom"
        marker.scale.x = width * self.profile.radius
        return marker


def _point(place: complex) -> Point:
    return Point(x=float(place.real), y=float(place.imag))


def _sides(world: World) -> list[complex]:
    """Both ends of each side of each outline."""
    outlines = [np.append(corners, corners[:1], axis=0) @ [1, 1j] for corners in world.polygons]
    outlines += [complex(x, y) + radius * CIRCLE for x, y, radius in world.circles]
    return [end for outline in outlines for end in np.repeat(outline, 2)[1:-1]]

"""The goal task's field, goal, agent and latest paths, for RViz."""

from collections.abc import Sequence

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from cbrl_ros.sim.goal_task import FIELD_SIZE, GOAL_RADIUS

FRAME = "map"
LINE_WIDTH = 0.1
AGENT_RADIUS = 0.3
WHITE, YELLOW, BLUE = (0.9, 0.9, 0.9), (0.95, 0.85, 0.25), (0.35, 0.7, 0.9)
Place = Sequence[float]


def goal_markers(goal: Place, paths: Sequence[Sequence[Place]]) -> MarkerArray:
    """The last of `paths` is the present episode; the others fade with age."""
    walls = [(0, 0), (FIELD_SIZE, 0), (FIELD_SIZE, FIELD_SIZE), (0, FIELD_SIZE), (0, 0)]
    markers = [
        _line(_marker("field", WHITE), walls),
        _disc(_marker("goal", YELLOW), goal, GOAL_RADIUS, height=-0.1),
        _disc(_marker("agent", BLUE), paths[-1][-1], AGENT_RADIUS, height=0.1),
    ]
    for age, path in enumerate(reversed(paths)):
        # A strip needs two points, and a new episode has one.
        markers.append(_line(_marker("path", BLUE, age), [path[0], *path]))
    return MarkerArray(markers=markers)


def _marker(name: str, colour: Sequence[float], age: int = 0) -> Marker:
    red, green, blue = colour
    marker = Marker(ns=name, id=age, color=ColorRGBA(r=red, g=green, b=blue, a=0.6**age))
    marker.header.frame_id = FRAME
    return marker


def _line(marker: Marker, places: Sequence[Place]) -> Marker:
    marker.type, marker.scale.x = Marker.LINE_STRIP, LINE_WIDTH
    marker.points = [Point(x=float(x), y=float(y)) for x, y in places]
    return marker


def _disc(marker: Marker, centre: Place, radius: float, height: float) -> Marker:
    marker.type, marker.scale = Marker.CYLINDER, Vector3(x=2 * radius, y=2 * radius, z=0.1)
    marker.pose.position = Point(x=float(centre[0]), y=float(centre[1]), z=height)
    return marker

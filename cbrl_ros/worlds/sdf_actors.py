"""The path that an <actor>'s script gives it."""

from xml.etree.ElementTree import Element

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.sdf_document import is_true, mistake, numbers
from cbrl_ros.worlds.sdf_frames import read_pose


def read_script(actor: Element, origin: Floats) -> tuple[Floats, Floats, bool]:
    """Times, the 4×4 pose at each, and whether they repeat. Trajectories follow each other."""
    times = [_seconds(actor.find("script/delay_start"))]
    poses: list[Floats] = []
    for trajectory in actor.findall("script/trajectory"):
        begin = times[-1]
        for waypoint in sorted(
            trajectory.findall("waypoint"), key=lambda w: _seconds(w.find("time"))
        ):
            pose = waypoint.find("pose")
            if pose is None:
                raise mistake(waypoint, "this <waypoint> has no <pose>; add one.")
            times.append(begin + _seconds(waypoint.find("time")))
            poses.append(origin @ read_pose(pose))
    if not poses or not is_true(actor.findtext("script/auto_start", "true")):
        return np.zeros(1), np.array(poses[:1] or [origin]), False
    loops = is_true(actor.findtext("script/loop", "true"))
    return np.array([0.0, *times[1:]]), np.array([poses[0], *poses]), loops


def _seconds(element: Element | None) -> float:
    return 0.0 if element is None else max(0.0, numbers(element, 1)[0])

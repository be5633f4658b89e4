"""Sizes and sensor poses, from tf and from a URDF."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np
from transforms3d.affines import compose
from transforms3d.euler import euler2mat
from transforms3d.quaternions import quat2mat

from cbrl_ros.arrays import Floats

BASES = ("base_footprint", "base_link")
LONGEST_CHAIN = 64
RING = np.exp(1j * np.linspace(0, math.tau, 32, endpoint=False))


class FrameTree:
    """Each frame's parent and its 4 x 4 pose there. Names lose any namespace."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Floats]] = {}
        self._links: list[Element] = []

    def add_transforms(self, message: Any) -> None:
        for each in message.transforms:
            shift, q = each.transform.translation, each.transform.rotation
            pose = compose([shift.x, shift.y, shift.z], quat2mat([q.w, q.x, q.y, q.z]), np.ones(3))
            self._parents[_short(each.child_frame_id)] = _short(each.header.frame_id), pose

    def add_description(self, message: Any) -> None:
        """A description that cannot be read gives nothing. tf wins over it."""
        try:
            robot = fromstring(message.data)
            for joint in robot.findall("joint"):
                parent, child = (_short(joint.findall(end)[0].attrib["link"]) for end in _ENDS)
                self._parents.setdefault(child, (parent, _origin(joint)))
            self._links = robot.findall("link")
        except (ParseError, LookupError, ValueError, TypeError):
            return

    def sensor_pose(self, frame: str) -> Floats | None:
        """From the middle of the axle."""
        pose = self._pose(frame)
        if pose is not None and (wheels := self._wheels()):
            pose[0, 3] -= wheels[2]
        return pose

    def sizes(self) -> dict[str, float]:
        """Profile keys. A body with a mesh in it has no known size."""
        wheels = self._wheels()
        sizes = {"wheel_radius": wheels[0], "wheel_separation": wheels[1]} if wheels else {}
        outlines = [_outline(shape, pose) for shape, pose in self._shapes()]
        if outlines and all(map(len, outlines)):
            points = np.vstack(outlines)
            reach = np.hypot(points[:, 0] - (wheels[2] if wheels else 0), points[:, 1]).max()
            sizes["body_diameter"] = math.ceil(2000 * reach - 1e-6) / 1000
        return {key: round(size, 4) for key, size in sizes.items() if 0 < size < math.inf}

    def _pose(self, frame: str) -> Floats | None:
        frame, pose = _short(frame), np.eye(4)
        for _ in range(LONGEST_CHAIN):
            if frame in BASES:
                return pose if np.isfinite(pose).all() else None
            if frame not in self._parents:
                break
            frame, step = self._parents[frame]
            pose = step @ pose
        return None

    def _shapes(self) -> Iterator[tuple[Element, Floats]]:
        for link in self._links:
            if (place := self._pose(link.get("name", ""))) is None:
                continue
            for part in link.findall("collision") or link.findall("visual"):
                for shape in part.findall("geometry/*"):
                    yield shape, place @ _origin(part)

    def _wheels(self) -> tuple[float, float, float] | None:
        """Radius, separation and the axle's x, of the largest cylinders that lie across."""
        across = [
            (_numbers(shape, "radius", 1)[0], *pose[:2, 3])
            for shape, pose in self._shapes()
            if shape.tag == "cylinder" and abs(pose[1, 2]) > 0.99 and abs(pose[1, 3]) > 1e-3
        ]
        wheels = np.array([wheel for wheel in across if wheel[0] == max(across)[0]])
        if len(wheels) < 2 or wheels[:, 2].min() * wheels[:, 2].max() > 0:
            return None
        return float(wheels[0, 0]), float(np.ptp(wheels[:, 2])), float(wheels[:, 1].mean())


_ENDS = ("parent", "child")


def _short(frame: str) -> str:
    return frame.rpartition("/")[2]


def _numbers(element: Element | None, name: str, count: int) -> Floats:
    """Zeros where they are left out, and NaN where they are no numbers."""
    words = ("" if element is None else element.get(name, "")).split() or ["0"] * count
    try:
        return np.array(words, float).reshape(count)
    except ValueError:
        return np.full(count, math.nan)


def _origin(element: Element) -> Floats:
    origin = element.find("origin")
    turn = euler2mat(*_numbers(origin, "rpy", 3))
    return np.asarray(compose(_numbers(origin, "xyz", 3), turn, np.ones(3)))


def _outline(shape: Element, pose: Floats) -> Floats:
    """Points on the shape, among them the farthest; none for a mesh."""
    ring = _numbers(shape, "radius", 1) * RING
    if shape.tag == "box":
        points = np.array(list(product((-0.5, 0.5), repeat=3))) * _numbers(shape, "size", 3)
    elif shape.tag in ("cylinder", "sphere"):
        half = _numbers(shape, "length", 1)[0] / 2
        points = np.array([(p.real, p.imag, z) for p in ring for z in (-half, half)])
    else:
        return np.empty((0, 3))
    turn = np.eye(3) if shape.tag == "sphere" else pose[:3, :3]
    return np.asarray(points @ turn.T + pose[:3, 3])

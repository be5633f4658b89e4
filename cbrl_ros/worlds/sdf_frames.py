"""SDF's poses, resolved to 4×4 transforms."""

from reprlib import repr as short_repr
from xml.etree.ElementTree import Element

import numpy as np
from transforms3d.euler import euler2mat
from transforms3d.quaternions import quat2mat

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.sdf_document import is_true, mistake, numbers, text_of

FRAME_TAGS = ("model", "link", "frame", "joint")


class Scope:
    """The frames that a world or a model names, each relative to its origin."""

    def __init__(self, element: Element) -> None:
        self._origin = "world" if element.tag == "world" else "__model__"
        self._members: dict[str, Element] = {}
        # Before SDF 1.7 a joint could have the name of a link, which is then the one meant.
        for tag in FRAME_TAGS:
            for member in element.findall(tag):
                self._members.setdefault(member.get("name", ""), member)
        self.inner = {model: Scope(model) for model in element.findall("model")}
        self._resolved: dict[Element, Floats | None] = {}

    def place(self, element: Element, parent: Element | None = None) -> Floats:
        """Where a member of the scope is, or a part of the link `parent`."""
        if element not in self._resolved:
            self._resolved[element] = None
            self._resolved[element] = self._resolve(element, parent)
        transform = self._resolved[element]
        if transform is None:
            raise mistake(element, "this pose is relative to itself, through a loop of frames.")
        return transform

    def _resolve(self, element: Element, parent: Element | None) -> Floats:
        poses = element.findall("pose")
        if len(poses) > 1:
            raise mistake(poses[1], f"this is a second <pose> in one <{element.tag}>; keep one.")
        base = (poses[0].get("relative_to") or poses[0].get("frame")) if poses else None
        base = base or element.get("attached_to") or text_of(element, "child")
        transform = self._frame(base, element) if base or parent is None else self.place(parent)
        if poses:
            transform = transform @ read_pose(poses[0])
        if element in self.inner and (handle := element.get("placement_frame")):
            transform = transform @ np.linalg.inv(self.inner[element]._frame(handle, element))
        return transform

    def _frame(self, name: str, user: Element) -> Floats:
        if name in ("", self._origin):
            return np.eye(4)
        if name in self._members:
            return self.place(self._members[name])
        outer, _, rest = name.partition("::")
        model = self._members.get(outer)
        if model is None or model not in self.inner:
            raise mistake(user, f"no frame {short_repr(name)} is in reach of this <{user.tag}>.")
        return self.place(model) @ self.inner[model]._frame(rest, user)


def read_pose(pose: Element) -> Floats:
    transform = np.eye(4)
    if len(pose):
        raise mistake(pose, "a <pose> holds no elements; write x y z roll pitch yaw.")
    for attribute in pose.attrib.keys() - {"relative_to", "frame", "degrees", "rotation_format"}:
        if ":" not in attribute:
            raise mistake(pose, f"<pose> has no attribute {short_repr(attribute)}.")
    if not (pose.text or "").strip():
        return transform
    form = pose.get("rotation_format", "euler_rpy")
    if form == "euler_rpy":
        *position, roll, pitch, yaw = numbers(pose, 6)
        angles = np.array([roll, pitch, yaw]) * (np.pi / 180 if is_true(pose.get("degrees")) else 1)
        transform[:3, :3] = euler2mat(*angles)
    elif form == "quat_xyzw":
        *position, x, y, z, w = numbers(pose, 7)
        transform[:3, :3] = quat2mat([w, x, y, z])
    else:
        raise mistake(pose, f"rotation_format is {short_repr(form)}; use euler_rpy or quat_xyzw.")
    transform[:3, 3] = position
    return transform

"""Gazebo Classic saved moved and resized models in <state>. This writes that into the models."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np
from transforms3d.euler import mat2euler

from cbrl_ros.arrays import Floats
from cbrl_ros.worlds.sdf_document import numbers
from cbrl_ros.worlds.sdf_frames import read_pose


def apply_state(world: Element) -> None:
    for state in world.findall("state"):
        deleted = {(name.text or "").strip() for name in state.iterfind("deletions/name")}
        world[:] = [part for part in world if part is not state and part.get("name") not in deleted]
        world.extend(state.findall("insertions/model"))
        _apply(state, world, np.eye(4))


def _apply(state: Element, parent: Element, origin: Floats) -> None:
    """Every saved pose is in the world's frame."""
    parts = {(part.tag, part.get("name")): part for part in parent}
    for saved in state:
        part = parts.get((saved.tag, saved.get("name", "").rpartition("::")[2]))
        pose, scale = saved.find("pose"), saved.find("scale")
        if saved.tag not in ("model", "link") or part is None or pose is None:
            continue
        transform = read_pose(pose)
        relative = np.linalg.inv(origin) @ transform
        part[:] = [child for child in part if child.tag != "pose"]
        _write(SubElement(part, "pose"), [*relative[:3, 3], *mat2euler(relative[:3, :3])])
        if scale is not None:
            _resize(part, np.array(numbers(scale, 3)))
        _apply(saved, part, transform)


def _resize(model: Element, scale: Floats) -> None:
    if (scale == 1).all():
        return
    factors = {
        "box/size": scale,
        "cylinder/radius": scale[:2].max(keepdims=True),
        "cylinder/length": scale[2:],
        "sphere/radius": scale.max(keepdims=True),
    }
    for length, factor in factors.items():
        for element in model.iterfind(f"link/*/geometry/{length}"):
            _write(element, list(factor * numbers(element, len(factor))))


def _write(element: Element, values: list[float]) -> None:
    element.text = " ".join(repr(float(value)) for value in values)

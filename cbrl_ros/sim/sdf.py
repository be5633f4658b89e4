"""Reads the obstacles of an SDF world."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from cbrl_ros.files import find_file
from cbrl_ros.sim.world import World, rectangle


def load_world(name: str | Path) -> World:
    return read_world(find_file(name, "world", "worlds", ".sdf"))


def read_world(path: Path) -> World:
    polygons = []
    for model in ElementTree.parse(path).iter("model"):
        x, y, *_, yaw = np.array(model.findtext("pose", "0 0 0 0 0 0").split(), dtype=float)
        for box in model.iterfind("link/collision/geometry/box"):
            length, width, _ = np.array(box.findtext("size", "").split(), dtype=float)
            polygons.append(rectangle(x, y, length, width, yaw))
    return World(path.stem, tuple(polygons), path=path)

"""The triangles of a mesh file, in metres, on the axes that Gazebo gives them.

Gazebo applies a file's unit and node transforms. It does not turn a Y-up file upright: a world's
author does that with a <pose>.
"""

import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.errors import UserError
from cbrl_ros.files import read_limited

MAX_BYTES = 250_000_000  # of all the meshes of a world
MAX_TRIANGLES = 5_000_000  # a copy counts again only if it is tilted, raised or scaled another way
SUFFIXES = (".dae", ".stl", ".obj", ".glb", ".gltf")

Part = tuple[set[str], Floats]  # the names that it goes by, and its (triangles, 3, 3)


class UnreadableMeshError(Exception):
    """The reason, in words that follow the name of the part."""


class MeshFiles:
    """Reads each file once, and holds a world to the limits."""

    def __init__(self) -> None:
        self.files: dict[Path, None] = {}
        self._parts: dict[Path, list[Part] | str] = {}
        self._bytes = self._triangles = 0

    def triangles(self, path: Path, submesh: str = "") -> Floats:
        if path not in self._parts:
            self._parts[path] = self._read(path)
        parts = self._parts[path]
        if isinstance(parts, str):
            raise UnreadableMeshError(parts)
        chosen = [triangles for names, triangles in parts if not submesh or submesh in names]
        if not chosen:
            raise UnreadableMeshError(f"{path.name} has no submesh '{submesh}'")
        self._triangles += sum(map(len, chosen))
        _check_count(self._triangles, path)
        return np.concatenate(chosen)

    def _read(self, path: Path) -> list[Part] | str:
        suffix = path.suffix.lower()
        if suffix not in SUFFIXES:
            return f"a {suffix} mesh; save it as COLLADA, STL, OBJ or glTF"
        content, parts, count = self._content(path), [], 0
        if content.startswith(b"version https://git-lfs"):
            return "a mesh that is only a Git LFS pointer; run git lfs pull"
        try:
            for part in _collada(content) if suffix == ".dae" else self._other(content, path):
                count += len(part[1])
                _check_count(count, path)
                parts.append(part)
        except UserError:
            raise
        except Exception:  # the readers raise all kinds
            return f"{path.name} is damaged"
        if not all((np.abs(triangles) < 1e9).all() for _, triangles in parts):
            return f"{path.name} is damaged"
        return parts if count else f"{path.name} holds no triangles that can be read"

    def _content(self, path: Path) -> bytes:
        self.files[path] = None
        self._bytes += path.stat().st_size
        if self._bytes > MAX_BYTES:
            raise UserError(f"With {path}, the meshes pass the limit of {MAX_BYTES / 1e6:g} MB.")
        return read_limited(path, MAX_BYTES)

    def _other(self, content: bytes, path: Path) -> Iterator[Part]:
        import trimesh

        kind, buffers = path.suffix.lower()[1:], {}
        for buffer in json.loads(content).get("buffers", []) if kind == "gltf" else []:
            if not buffer["uri"].startswith("data:"):
                buffers[buffer["uri"]] = self._content(path.parent / unquote(buffer["uri"]))
        if kind == "obj":  # only its names and comments can be other than ASCII
            content = content.decode("utf-8-sig", "replace").encode()
        options: dict[str, Any] = {"split_objects": True} if kind == "obj" else {}
        scene = trimesh.load_scene(
            BytesIO(content), kind, buffers, process=False, skip_materials=True, **options
        )
        for node in scene.graph.nodes_geometry:
            transform, name = scene.graph[node]
            if isinstance(mesh := scene.geometry[name], trimesh.Trimesh):
                yield {str(node), str(name)}, transformed(mesh.triangles, transform)


def transformed(triangles: Floats, transform: Floats) -> Floats:
    """A mirror image keeps its faces outward."""
    moved: Floats = triangles.reshape(-1, 3) @ transform[:3, :3].T + transform[:3, 3]
    return moved.reshape(-1, 3, 3)[:, :: -1 if np.linalg.det(transform[:3, :3]) < 0 else 1]


def _collada(content: bytes) -> Iterator[Part]:
    import collada

    def walk(node: Any, transform: Floats, names: set[str]) -> Iterator[Part]:
        if isinstance(node, collada.scene.GeometryNode):
            for primitive in node.geometry.primitives:
                if isinstance(primitive, collada.polylist.Polylist) and len(primitive):
                    primitive = primitive.triangleset()
                if isinstance(primitive, collada.triangleset.TriangleSet) and len(primitive):
                    triangles = primitive.vertex[primitive.vertex_index].astype(float)
                    yield names, transformed(triangles, transform)
        elif isinstance(node, collada.scene.Node):
            # An <instance_node> repeats the matrix and children of the node that it names.
            name = node.xmlnode.get("name")
            for child in node.children:
                yield from walk(child, transform @ node.matrix, {name} if name else names)

    document = _without_looks(content)
    unit = document.assetInfo.unitmeter or 1.0
    for node in (document.scene or document.scenes[0]).nodes:
        yield from walk(node, np.diag([unit, unit, unit, 1.0]), set())


def _without_looks(content: bytes) -> Any:
    """pycollada drops a shape whose material is broken, which Gazebo and we do not need."""
    from xml.etree import ElementTree

    import collada

    root = ElementTree.fromstring(content)
    looks = {"bind_material", "library_materials", "library_effects", "library_images"}
    looks |= {"library_animations", "library_lights", "library_cameras", "extra"}
    looks |= {"instance_light", "instance_camera"}
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag.rpartition("}")[2] not in looks]
    return collada.Collada(
        BytesIO(ElementTree.tostring(root)), ignore=[collada.common.DaeUnsupportedError]
    )


def _check_count(triangles: int, path: Path) -> None:
    if triangles > MAX_TRIANGLES:
        raise UserError(f"With {path}, the world passes the limit of {MAX_TRIANGLES:,} triangles.")

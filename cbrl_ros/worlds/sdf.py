"""Reads an SDF world: its collision geometry, at the heights of a robot's body and sensors."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.errors import UserError
from cbrl_ros.worlds.left_out import some_of, summarise
from cbrl_ros.worlds.mesh_files import UnreadableMeshError
from cbrl_ros.worlds.sdf_actors import read_script
from cbrl_ros.worlds.sdf_document import read_document
from cbrl_ros.worlds.sdf_frames import Scope
from cbrl_ros.worlds.sdf_state import apply_state
from cbrl_ros.worlds.sdf_survey import Survey
from cbrl_ros.worlds.solids import area_under, floor_height, is_terrain
from cbrl_ros.worlds.world import Heights, MovingObstacle, World

START_FRAME = "start"
PERSON_RADIUS_M = 0.25
LEAST_UNSEEN_M2 = 0.05  # of one shape, for the user to be told
MAX_SIDES = 4_000_000
MAX_ACTORS = 1000


class SdfWorld(NamedTuple):
    world: World
    document: Element
    floor_height: float
    has_plane: bool


def read_sdf(path: Path, heights: Heights) -> SdfWorld:
    document, files = read_document(path)
    [root] = document.findall("world")
    apply_state(root)
    scope, survey = Scope(root), Survey()
    actors = root.findall("actor")
    if len(actors) > MAX_ACTORS:
        raise UserError(f"{path} has more than the limit of {MAX_ACTORS:,} actors.")
    try:
        survey.visit(root, scope, np.eye(4))
        frame = root.find(f"frame[@name='{START_FRAME}']")
        start = None if frame is None else _flat(scope.place(frame))
        floor = floor_height([s for _, s in survey.solids], max(survey.planes, default=None))
        band = floor + heights.bottom, floor + heights.top
        moving = [_actor(actor, scope.place(actor), band, survey) for actor in actors]
    except RecursionError:
        raise UserError(f"{path} chains too many frames; place more of them directly.") from None

    unused = survey.unused + [
        f"{name} (a visual with no collision)"
        for name, solids in survey.ghosts.items()
        if any(solid is None or solid.outlines(*band) for solid in solids)
    ]
    if survey.lost_share > 0.5:
        raise UserError(f"Most of {path} cannot be read: {summarise(unused)}.")
    area = area_under([solid for _, solid in survey.solids])
    for name, solid in survey.solids:
        if is_terrain(solid, floor, area):
            raise UserError(f"{path} has uneven ground, {name}; the robot needs a flat floor.")
    world = replace(
        _cut(survey, band, floor, heights.sensors),
        name=path.name.removesuffix(".xacro").rsplit(".", 1)[0],
        start=start,
        path=path,
        unused=tuple(unused),
        files=(*files, *survey.shapes.meshes.files),
        heights=heights,
        moving=tuple(filter(None, moving)),
    )
    if not (world.polygons or world.circles.size or world.moving):
        left_out = f" Left out: {summarise(unused)}." if unused else ""
        raise UserError(
            f"{path} has no obstacle between {heights.bottom:g} and {heights.top:g} m above its "
            f"floor, where the robot's body is; add a <collision> there.{left_out}"
        )
    return SdfWorld(world, document, floor, floor in survey.planes)


def _cut(survey: Survey, band: tuple[float, float], floor: float, sensors: float) -> World:
    cuts, sides = [], 0
    for name, solid in survey.solids:
        if outlines := solid.outlines(*band):
            cuts.append((name, solid, outlines))
            sides += sum(map(len, outlines))
            if sides > MAX_SIDES:
                raise UserError(f"With {name}, the outlines pass the limit of {MAX_SIDES:,} sides.")
    body = _world_of(outline for *_, outlines in cuts for outline in outlines)
    if not sensors:
        return body
    seen = [(name, solid.outlines(floor + sensors, floor + sensors)) for name, solid, _ in cuts]
    visible = _world_of(outline for _, outlines in seen for outline in outlines)
    if np.array_equal(visible.edges, body.edges) and np.array_equal(visible.circles, body.circles):
        return body
    unseen = [
        name.split("::")
        for (name, outlines), (*_, hit) in zip(seen, cuts, strict=True)
        if not outlines or _area(hit) - _area(outlines) > LEAST_UNSEEN_M2
    ]
    names = (f"{part[-3]}::{part[-1]}" for part in unseen)
    remark = f"The sensors, {sensors:g} m up, miss what the body can hit of {some_of(names)}."
    return replace(body, visible=visible, remarks=(remark,) if unseen else ())


def _area(outlines: list[Floats]) -> float:
    shapes = _world_of(outlines)
    x, y, dx, dy = shapes.edges
    return float((x * dy - y * dx).sum() / 2 + np.pi * (shapes.circles[:, 2] ** 2).sum())


def _world_of(outlines: Iterable[Floats]) -> World:
    shapes = list(outlines)
    circles = np.array([shape for shape in shapes if shape.ndim == 1]).reshape(-1, 3)
    return World("", tuple(shape for shape in shapes if shape.ndim == 2), circles)


def _actor(
    actor: Element, origin: Floats, band: tuple[float, float], survey: Survey
) -> MovingObstacle | None:
    """It has the shapes of its links; with none of those, it is a person."""
    name, scope = actor.get("name", "actor"), Scope(actor)
    survey.note_plugins(actor, name)
    times, poses, loops = read_script(actor, origin)
    flat = np.array([_flat(pose) for pose in poses])
    flat[:, 2] = np.unwrap(flat[:, 2])
    outlines = [] if actor.findall("link") else [np.array([0, 0, PERSON_RADIUS_M])]
    for link in actor.findall("link"):
        for part in link.findall("collision") or link.findall("visual"):
            try:
                solid = survey.shapes.read(part, scope.place(part, link))
            except UnreadableMeshError as reason:
                survey.unused.append(f"{name} ({reason})")
            else:
                outlines += solid.outlines(*np.subtract(band, poses[0, 2, 3]))
    return MovingObstacle(_world_of(outlines), times, flat, loops) if outlines else None


def _flat(transform: Floats) -> Floats:
    return np.array([*transform[:2, 3], np.arctan2(transform[1, 0], transform[0, 0])])

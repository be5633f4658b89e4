"""A robot's run as an animated SVG, which needs no script and plays inside an <img>."""

from collections.abc import Iterable, Mapping
from html import escape

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.report.page import BLUE, ORANGE, RED
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import Trace
from cbrl_ros.worlds.surroundings import Surroundings
from cbrl_ros.worlds.world import World

PANEL, MARGIN, TITLE = 420, 12, 30
SPEED_UP = 2
MAX_FRAMES = 300
FLOOR, WALL = "#f4f1ea", "#64748b"


def animate(clips: Mapping[str, Trace], world: World | None, profile: Profile) -> bytes:
    """One panel for each clip, side by side, under the clip's title."""
    low, high = view_bounds(clips.values(), world, profile)
    scale = PANEL / (high - low).max()
    width, height = (high - low) * scale
    panels = []
    for index, (title, clip) in enumerate(clips.items()):
        panels.append(
            f'<g transform="translate({MARGIN + index * (PANEL + MARGIN)} {TITLE})">'
            f'<text y="-10" font-family="sans-serif" font-size="16">{escape(title)}</text>'
            f'<rect width="{width:.0f}" height="{height:.0f}" fill="{FLOOR}"/>'
            f'<g transform="scale({scale:.3f} {-scale:.3f}) translate({-low[0]} {-high[1]})">'
            f"{_walls(world, scale) if world else ''}{_moving_robot(clip, world, profile)}</g></g>"
        )
    right, bottom = MARGIN + len(clips) * (PANEL + MARGIN), round(TITLE + height + MARGIN)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right}" height="{bottom}" '
        f'viewBox="0 0 {right} {bottom}"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(panels)}</svg>"
    ).encode()


def view_bounds(traces: Iterable[Trace], world: World | None, profile: Profile) -> Floats:
    """The lowest and highest corner of a view that holds the world and the paths."""
    points = np.vstack([trace.pose[:, :2] for trace in traces])
    corners = [points.min(axis=0) - profile.radius, points.max(axis=0) + profile.radius]
    points = np.vstack([*corners, world.bounds] if world else corners)
    return np.array([points.min(axis=0), points.max(axis=0)], dtype=float)


def _walls(world: World, scale: float) -> str:
    rings = "".join(f"M{_pairs(polygon, ' ')}Z" for polygon in world.polygons)
    hairline = f'stroke="{WALL}" stroke-width="{0.5 / scale:.4f}"'
    shapes = [f'<path d="{rings}" {hairline}/>']
    shapes += [f'<circle cx="{x:.3f}" cy="{y:.3f}" r="{r:.3f}"/>' for x, y, r in world.circles]
    return f'<g fill="{WALL}">{"".join(shapes)}</g>'


def _moving_robot(clip: Trace, world: World | None, profile: Profile) -> str:
    timing = f'dur="{len(clip) * profile.period / SPEED_UP:.2f}s" repeatCount="indefinite"'
    frames = clip[:: -(-len(clip) // MAX_FRAMES)]
    points, radius = frames.pose[:, :2], profile.radius
    travelled = np.cumsum(np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1))
    length = travelled[-1] + radius
    headings = np.degrees(np.unwrap(frames.pose[:, 2]))
    colours = ";".join(np.where(frames.penalty < 0, ORANGE, BLUE))
    corners, inner = np.array(profile.footprint), profile.outline.inner_radius
    body = f'<path d="M{_pairs(corners, " ")}Z"/>' if len(corners) else f'<circle r="{radius}"/>'
    stops = "".join(
        f'<circle cx="{x:.3f}" cy="{y:.3f}" r="{radius / 3:.3f}" fill="{RED}"/>'
        for x, y, _ in clip.pose[clip.stopped]
    )
    return (
        f'<polyline points="{_pairs(points, " ")}" fill="none" stroke="{BLUE}" opacity=".45" '
        f'stroke-width="{radius / 5:.4f}" stroke-dasharray="{length:.3f}">'
        f'<animate attributeName="stroke-dashoffset" values="{_values(length - travelled)}" '
        f"{timing}/></polyline>{stops}"
        '<g><animateTransform attributeName="transform" type="translate" '
        f'values="{_pairs(points, ";")}" {timing}/>'
        '<g><animateTransform attributeName="transform" type="rotate" '
        f'values="{_values(headings)}" {timing}/>'
        f"{_rays(frames, world, profile, timing) if world else ''}"
        f'<g fill="{BLUE}">{body}'
        f'<animate attributeName="fill" calcMode="discrete" values="{colours}" {timing}/></g>'
        f'<path transform="scale({inner})" d="M.7 0L-.3 .45V-.45Z" fill="#fff"/></g></g>'
    )


def _rays(frames: Trace, world: World, profile: Profile, timing: str) -> str:
    points, sight = frames.pose[:, :2], profile.radius + profile.sensor_reach
    near = Surroundings((world.visible or world).outlines, sight).of(points)
    lengths = np.minimum(near.cast(points, frames.pose[:, 2:] + profile.bearings), sight)
    return "".join(
        f'<line transform="rotate({bearing:g})" stroke="{RED}" opacity=".5" '
        f'stroke-width="{profile.radius / 12:.4f}">'
        f'<animate attributeName="x2" values="{_values(ray)}" {timing}/></line>'
        for bearing, ray in zip(profile.sensor_bearings, lengths.T, strict=True)
    )


def _values(values: Floats) -> str:
    return ";".join(f"{value:.3f}" for value in values)


def _pairs(points: Floats, separator: str) -> str:
    return separator.join(f"{x:.3f},{y:.3f}" for x, y in points)

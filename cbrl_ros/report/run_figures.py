"""The figures on a run's page."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from cbrl_ros.arrays import Floats
from cbrl_ros.learning.readout import discounted_returns
from cbrl_ros.report.animation import FLOOR, WALL, view_bounds
from cbrl_ros.report.page import BLUE, GREY, ORANGE, RED, new_figure
from cbrl_ros.report.robot_sections import draw_walls
from cbrl_ros.robot.profile import Profile
from cbrl_ros.sim.scoring import Trace, contact_starts, net_speeds
from cbrl_ros.worlds.world import World

MAX_PATH_STEPS = 20_000
PREDICTION_S = 30.0
CURVE_BIN_S = 10.0
MAX_CURVE_BINS = 120


def draw_world(axes: Axes, world: World | None) -> None:
    axes.set(aspect="equal", facecolor=FLOOR, xlabel="x (m)", ylabel="y (m)")
    if not world:
        return
    # What the body hits and the sensors miss is paler.
    layers = [(world, 0.4), (world.visible, 1.0)] if world.visible else [(world, 1.0)]
    for layer, opacity in layers:
        rings = [Path(np.vstack([ring, ring[:1]]), closed=True) for ring in layer.polygons]
        rings += [Path.circle((x, y), radius) for x, y, radius in layer.circles]
        outline = Path.make_compound_path(*rings)
        # Measuring so long a path, for the limits or the layout, would take seconds.
        patch = PathPatch(outline, color=WALL, alpha=opacity, linewidth=0.3, in_layout=False)
        axes.add_artist(patch)
    for obstacle in world.moving:
        axes.plot(*obstacle.poses[:, :2].T, ":", color=WALL, linewidth=1)
    axes.update_datalim(world.bounds)
    axes.autoscale_view()


def paths_figure(
    phases: Mapping[str, Trace], world: World | None, profile: Profile, walls: Any = None
) -> Figure:
    low, high = view_bounds(phases.values(), world, profile)
    if walls is not None and len(walls):
        low = np.minimum(low, np.array([walls.real.min(), walls.imag.min()]) - profile.radius)
        high = np.maximum(high, np.array([walls.real.max(), walls.imag.max()]) + profile.radius)
    figure = new_figure(height=1.1 + 3.6 * min(1.0, (high - low)[1] / (high - low)[0]))
    for index, (title, trace) in enumerate(phases.items()):
        axes = figure.add_subplot(1, len(phases), index + 1)
        draw_world(axes, world)
        if walls is not None:
            draw_walls(axes, walls)
        shown = trace[-MAX_PATH_STEPS:]
        axes.plot(*shown.pose[:, :2].T, color=BLUE, linewidth=0.7)
        axes.plot(*shown.pose[shown.stopped, :2].T, "o", color=RED, markersize=4)
        axes.plot(*shown.pose[contact_starts(shown.touching), :2].T, "kx")
        axes.set(title=title, xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return figure


def prediction_figure(trace: Trace, period: float, discount: float) -> Figure:
    figure = new_figure(height=2.8)
    axes = figure.add_subplot()
    shown = trace[-round(PREDICTION_S / period) :]
    seconds = (len(trace) - len(shown) + np.arange(len(shown))) * period
    followed = discounted_returns(shown.reward, discount)
    axes.plot(seconds, followed, color=ORANGE, label="penalty that really followed, discounted")
    axes.plot(seconds, shown.value, color=BLUE, label="the critic's prediction")
    axes.fill_between(seconds, shown.reward, color=GREY, linewidth=0, label="penalty of the moment")
    for second in seconds[shown.stopped]:
        axes.axvline(second, color=RED, linewidth=0.8)
    axes.set(xlabel="robot time (s)", ylabel="penalty")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def learning_figure(traces: Sequence[Trace], learning_steps: int, period: float) -> Figure:
    """Means over the seeds, in a band from the 10th to the 90th percentile."""
    steps = min(map(len, traces))
    width = max(round(CURVE_BIN_S / period), -(-steps // MAX_CURVE_BINS))
    series = {
        "net speed (m/s)": lambda trace: net_speeds(trace.pose[:, :2], period),
        "time penalised (%)": lambda trace: 100.0 * (trace.penalty < 0),
        "stops and contacts a minute": lambda trace: (
            (trace.stopped | contact_starts(trace.touching)) * 60 / period
        ),
        "exploration": lambda trace: trace.exploration,
    }
    figure = new_figure(height=4.4)
    panels = figure.subplots(2, 2, sharex=True)
    for axes, (title, measure) in zip(panels.flat, series.items(), strict=True):
        means = np.array([_bin_means(measure(trace[:steps]), width) for trace in traces])
        minutes = (np.arange(means.shape[1]) + 0.5) * width * period / 60
        axes.plot(minutes, means.mean(axis=0), color=BLUE, marker=".", markersize=3)
        band = np.percentile(means, [10, 90], axis=0) if means.size else (0, 0)
        axes.fill_between(minutes, *band, color=BLUE, alpha=0.2, linewidth=0)
        if learning_steps < steps:
            frozen = np.array([learning_steps, steps]) * period / 60
            axes.axvspan(*frozen, color=GREY, alpha=0.1, linewidth=0)
        axes.set(title=title, ylim=(0, None))
    figure.supxlabel("robot time (min)", fontsize="medium")
    return figure


def _bin_means(values: Floats, width: int) -> Floats:
    starts = np.arange(0, len(values), width)
    means: Floats = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))
    return means

"""The figures of a bag's page. However long the bag, none draws more than it has pixels for."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cbrl_ros.arrays import Floats
from cbrl_ros.bags.analysis import Analysis
from cbrl_ros.bags.events import OdometryPath
from cbrl_ros.bags.predictions import LONGEST_LEAD_S, Predictions
from cbrl_ros.bags.series import Series
from cbrl_ros.report.page import BLUE, GREEN, GREY, ORANGE, RED, new_figure
from cbrl_ros.report.robot_sections import draw_walls
from cbrl_ros.robot.kinematics import twist_from_wheels

COLUMNS = 900
PATH_POINTS = 20_000
MARKERS = 1000
NAMED_SENSORS = 16
CLOSE_UP_S = 20.0
TIME_LABEL = "seconds from the start of the bag"


def path_figure(analysis: Analysis, path: OdometryPath) -> Figure:
    figure = new_figure(6.5, 5.0)
    axes = figure.add_subplot(aspect="equal", adjustable="datalim", xlabel="x (m)", ylabel="y (m)")
    draw_walls(axes, analysis.body.walls.points)
    _draw_path(axes, path, color=BLUE)
    misses = np.array([miss.nearest_at_s for miss in analysis.near_misses])
    for times, label, marker, colour in (
        (path.time[:1], "start", "s", GREEN),
        (misses, "near miss", "o", ORANGE),
        (analysis.stops, "guard stop", "x", RED),
    ):
        if times is not None and len(times):
            shown = times[:: 1 + len(times) // MARKERS]
            x, y = (np.interp(shown, path.time, column) for column in path.points.T)
            axes.plot(x, y, marker, color=colour, markersize=5, label=label)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def paths_figure(paths: Sequence[tuple[str, OdometryPath]]) -> Figure:
    figure = new_figure(6.5, 5.0)
    axes = figure.add_subplot(aspect="equal", adjustable="datalim", xlabel="x (m)", ylabel="y (m)")
    for label, path in paths:
        _draw_path(axes, path, label=label, alpha=0.7)
    figure.legend(loc="outside upper center", ncols=6)
    return figure


def ranges_figure(analysis: Analysis) -> Figure:
    drive, profile = analysis.drive, analysis.drive.choice.profile
    names = [name for series in drive.ranges for name in series.columns[1:]]
    edges = np.linspace(0, drive.duration or 1.0, COLUMNS + 1)
    least = np.hstack([_least_between(edges, series) for series in drive.ranges]).T
    seen = least[np.isfinite(least)]
    reach = profile.sensor_reach if profile else np.percentile(seen, 95) if len(seen) else 0
    far = max(float(reach), 1.2 * analysis.near)
    least = np.minimum(least, far)
    figure = new_figure(height=4.8)
    nearest, each = figure.subplots(2, sharex=True, height_ratios=[2, 3])
    nearest.plot(edges[1:], np.fmin.reduce(least), color=BLUE, linewidth=0.9)
    nearest.axhline(analysis.near, color=ORANGE, linewidth=0.9, linestyle="--")
    nearest.set(ylabel="nearest (m)", ylim=(0, None))
    extent = (0, edges[-1], len(names) - 0.5, -0.5)
    image = each.imshow(
        least, "viridis", vmin=0, vmax=far, extent=extent, aspect="auto", interpolation="nearest"
    )
    rows = range(0, len(names), 1 + (len(names) - 1) // NAMED_SENSORS)
    each.set_yticks(rows, [names[row].rpartition("/")[2][-24:] for row in rows])
    each.set(xlabel=TIME_LABEL)
    figure.colorbar(image, label="range (m)", pad=0.01)
    return figure


def motion_figure(analysis: Analysis) -> Figure:
    drive, profile = analysis.drive, analysis.drive.choice.profile
    lines = []
    if drive.odometry:
        lines.append(("odometry", GREY, drive.odometry.time, drive.odometry.values[:, -2:].T))
    for label, colour, wheels in (
        ("wanted by the actor", ORANGE, drive.wanted),
        ("wanted by the policy", GREEN, analysis.of_policy and analysis.of_policy.signals),
    ):
        if profile and wheels:
            both = np.column_stack([wheels["left"], wheels["right"]])
            motion = np.array(twist_from_wheels(both, profile.wheel_separation))
            lines.append((label, colour, wheels.time, motion))
    if drive.commands:
        lines.append(("commanded", BLUE, drive.commands.time, drive.commands.values.T))
    figure = new_figure(height=4.0)
    speed, turn_rate = figure.subplots(2, sharex=True)
    for label, colour, time, motion in lines:
        _draw_line(speed, time, motion[0], colour, label)
        _draw_line(turn_rate, time, motion[1], colour)
    speed.set(ylabel="speed (m/s)")
    turn_rate.set(ylabel="turn rate (rad/s)", xlabel=TIME_LABEL)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def predictions_figure(predictions: Predictions) -> Figure:
    time, value = predictions.signals.time, predictions.signals["value"]
    figure = new_figure(height=5.4)
    axes = figure.subplot_mosaic("aaa;bbb;ccd", height_ratios=[3, 2, 3])
    _draw_line(axes["a"], time, predictions.followed, ORANGE, "penalty that followed, discounted")
    _draw_line(axes["a"], time, value, BLUE, "prediction")
    _draw_line(axes["b"], time, predictions.signals["td_error"], GREY)
    axes["b"].sharex(axes["a"])
    end = predictions.onsets[-1] + CLOSE_UP_S / 4 if len(predictions.onsets) else time[-1]
    close = (end - CLOSE_UP_S <= time) & (time <= end)
    _draw_line(axes["c"], time[close], predictions.followed[close], ORANGE)
    _draw_line(axes["c"], time[close], value[close], BLUE)
    for index, onset in enumerate(predictions.onsets[predictions.onsets > end - CLOSE_UP_S]):
        axes["c"].axvline(
            onset, color=RED, linewidth=0.7, label=None if index else "a penalty begins"
        )
    if predictions.warning_level is not None:
        axes["c"].axhline(
            predictions.warning_level, color=GREY, linestyle=":", label="warning level"
        )
    axes["d"].hist(predictions.leads, 15, range=(-0.01, LONGEST_LEAD_S + 0.01), color=BLUE)
    axes["a"].set(ylabel="penalty")
    axes["b"].set(ylabel="TD error")
    axes["c"].set(ylabel="close up", xlabel=TIME_LABEL)
    axes["d"].set(ylabel="penalties", xlabel="lead time (s)", ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def _draw_path(axes: Axes, path: OdometryPath, **style: object) -> None:
    stride = 1 + len(path.points) // PATH_POINTS
    # The line breaks at each jump.
    breaks = np.flatnonzero(np.diff(np.cumsum(np.append(0, path.jumps))[::stride])) + 1
    points = np.insert(path.points[::stride], breaks, np.nan, axis=0)
    axes.plot(*points.T, linewidth=0.8, **style)  # type: ignore[arg-type]


def _draw_line(
    axes: Axes, time: Floats, values: Floats, colour: str, label: str | None = None
) -> None:
    """A long series becomes a band from its least to its greatest, so that no peak is lost."""
    values = np.where(np.isfinite(values), values, np.nan)
    if len(time) <= 2 * COLUMNS:
        axes.plot(time, values, color=colour, label=label, linewidth=0.9, drawstyle="steps-post")
        return
    starts = np.linspace(0, len(time), COLUMNS, endpoint=False).astype(int)
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    axes.fill_between(time[starts], low, high, color=colour, label=label, linewidth=0.7, alpha=0.6)


def _least_between(edges: Floats, series: Series) -> Floats:
    """(columns, sensors). A reading lasts until the next, but not through a gap, which is NaN."""
    ranges = series.values[:, 1:]
    latest = np.searchsorted(series.time, edges[:-1], "right") - 1
    least = np.fmin.reduceat(ranges, latest.clip(0))
    last_in_column = series.time[np.searchsorted(series.time, edges[1:], "right") - 1]
    gap = 3 * (series.period or np.inf)
    silent = (last_in_column > edges[1:]) | (edges[:-1] - last_in_column > gap)
    return np.where(silent[:, None], np.nan, least)

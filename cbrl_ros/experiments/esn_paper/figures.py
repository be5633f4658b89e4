"""Figures 3 and 4, for one seed."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from cbrl_ros.experiments.esn_paper.measures import true_return
from cbrl_ros.experiments.esn_paper.records import AlleyRecord
from cbrl_ros.experiments.findings import Plot
from cbrl_ros.report.page import BLUE, GREY, ORANGE, RED, new_figure

VALUE_LABEL = "predicted penalty Ĵ"
COLUMNS = ("episode", "time_s", "x_m", "y_m", "yaw", "front_range_m", "penalty", "value", "stopped")


def figure_3(name: str, record: AlleyRecord, title: str) -> Plot:
    figure, steps, profile = new_figure(9, 5), record.steps, record.experiment.profile
    panels = figure.subplot_mosaic("aa;bc")
    figure.suptitle(title)
    times, truth = np.arange(len(steps.value)) * profile.period, true_return(record)
    whole = slice(record.episodes[0].start, None)
    panels["a"].plot(times[whole], steps.value[whole], color=BLUE, linewidth=0.8)
    panels["a"].plot(times[whole], steps.penalty[whole], color=RED, linewidth=0.8)
    panels["a"].set(xlabel="time (s)", ylabel=VALUE_LABEL, title="As γ rises to 0.9")
    shades = _shades(record)
    for number, rows in enumerate(record.episodes):
        forward = slice(rows.start, (rows.start + rows.stop) // 2 + 1)
        curve = steps.front_range[forward], steps.value[forward]
        panels["b"].plot(*curve, color=shades.to_rgba(np.array(number + 1)), linewidth=0.8)
    panels["b"].set(xlabel="front range (m)", ylabel=VALUE_LABEL, title="On the way to the wall")
    panels["b"].invert_xaxis()
    _mark(panels["b"], profile.penalty_distance, "threshold")
    figure.colorbar(shades, ax=panels["b"], label="episode")
    shown = record.frozen[:2] or record.episodes[-2:]
    late = slice(shown[0].start, shown[-1].stop)
    panels["c"].plot(times[late], steps.value[late], color=BLUE, label="Ĵ")
    panels["c"].plot(times[late], steps.penalty[late], color=RED, label="penalty U")
    panels["c"].plot(times[late], truth[late], "--", color=ORANGE, label="true return")
    panels["c"].set(xlabel="time (s)", title="Frozen" if record.frozen else "The last episodes")
    figure.legend(loc="outside lower center", ncols=3)
    caption = f"{title}, seed {record.seed}: the predicted penalty Ĵ and the penalty itself."
    return Plot(name, caption, figure, COLUMNS, _rows(record))


def figure_4(name: str, record: AlleyRecord, title: str) -> Plot:
    figure, steps, profile = new_figure(9, 4.6), record.steps, record.experiment.profile
    paths, values = figure.subplots(2, 1, sharex=True)
    figure.suptitle(title)
    shades = _shades(record)
    for number, rows in enumerate(record.episodes):
        frozen = number >= record.experiment.settings.episodes
        colour = RED if frozen else shades.to_rgba(np.array(number + 1))
        x, y, _ = steps.pose[rows.start : rows.stop + 1].T
        paths.plot(-x, y, color=colour, linewidth=1.6 if frozen else 0.8)
        values.plot(-x[:-1], steps.value[rows], color=colour, linewidth=1.6 if frozen else 0.8)
        if steps.stopped[rows.stop]:
            paths.plot(-x[-1], y[-1], "kx")
    farthest = 1.1 * max(record.experiment.STARTS) * profile.sensor_reach
    paths.set(ylabel="y (m)", xlim=(farthest, 0))
    values.set(xlabel="distance to the wall (m)", ylabel=VALUE_LABEL)
    for axes in (paths, values):
        _mark(axes, profile.sensor_reach, "wall in sight")
        _mark(axes, profile.penalty_distance, "threshold")
    figure.colorbar(shades, ax=[paths, values], label="episode")
    caption = (
        f"{title}, seed {record.seed}: each episode's path and predicted penalty. The frozen tests "
        "are red, and a cross is a stop by the guard."
    )
    return Plot(name, caption, figure, COLUMNS, _rows(record))


def _shades(record: AlleyRecord) -> ScalarMappable:
    return ScalarMappable(Normalize(1, record.experiment.total), colormaps["viridis_r"])


def _mark(axes: Axes, distance: float, label: str) -> None:
    axes.axvline(distance, color=GREY, linestyle=":")
    place = axes.get_xaxis_transform()
    axes.text(distance, 1, f" {label}", transform=place, va="top", color=GREY, size=8)
    axes.margins(y=0.12)


def _rows(record: AlleyRecord) -> list[tuple[object, ...]]:
    """Episodes count from 1 here, and 0 is the way between them."""
    steps = record.steps
    times = np.arange(len(steps.value)) * record.experiment.profile.period
    measured = (times, *steps.pose.T, steps.front_range, steps.penalty, steps.value)
    columns = (steps.episode + 1, *np.round(measured, 4), steps.stopped.astype(int))
    return list(zip(*columns, strict=True))[: record.episodes[-1].stop + 1]

"""Drawings of the goal task, each on axes that the caller lays out."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from cbrl_ros.arrays import Floats
from cbrl_ros.report.page import BLUE, GREY, RED
from cbrl_ros.sim.goal_task import EPISODE_STEPS, FIELD_SIZE, GOAL_RADIUS

GOAL_COLOUR = "#f7e463"
INPUT_NAMES = ("x", "1 - x", "y", "1 - y", "nearness")
TRAINING_AXIS = "training steps (thousands)"


def draw_band(
    axes: Axes, x: ArrayLike, values: Floats, colour: str = BLUE, label: str | None = None
) -> None:
    """The mean of `values` (seeds, points), within one standard deviation."""
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    axes.fill_between(x, mean - deviation, mean + deviation, color=colour, alpha=0.2, lw=0)
    axes.plot(x, mean, color=colour, label=label)


def draw_learning_curve(axes: Axes, tests: ArrayLike, steps: Floats, change_at: int = 0) -> None:
    """`steps` is (seeds, tests). The first seed is drawn by itself too."""
    thousands = np.divide(tests, 1000)
    draw_band(axes, thousands, steps, label=f"mean of {len(steps)}")
    axes.plot(thousands, steps[0], color="black", lw=0.9, label="first seed")
    if change_at:
        axes.axvline(change_at / 1000, color=GREY, ls=":")
    axes.set(xlabel=TRAINING_AXIS, ylabel="steps to the goal", ylim=(0, EPISODE_STEPS * 1.04))


def draw_paths(axes: Axes, paths: Floats, goal: Sequence[float]) -> None:
    """`paths` is (starts, points, 2)."""
    axes.add_patch(Circle((goal[0], goal[1]), GOAL_RADIUS, color=GOAL_COLOUR))
    for index, path in enumerate(paths):
        colour = colormaps["tab10"](index)
        axes.plot(*path.T, color=colour, lw=0.8, marker="o", markevery=[0], markersize=2.5)
    limits = (-0.3, FIELD_SIZE + 0.3)
    axes.set(xlim=limits, ylim=limits, xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set_visible(True)
    axes.spines[:].set_color(GREY)


def draw_success(axes: Axes, g: ArrayLike, shares: Floats, steps: ArrayLike) -> None:
    """`shares` is (values of g, 3): each share, then the bounds of its interval."""
    value, low, high = 100 * shares.T
    axes.errorbar(g, value, [value - low, high - value], color=BLUE, marker=".", elinewidth=0.7)
    axes.set(xlabel="spectral radius g", ylim=(0, 104))
    axes.set_ylabel("success (%)", color=BLUE)
    right = axes.twinx()
    right.plot(g, steps, color=RED, marker=".")
    right.set_ylim(0, EPISODE_STEPS * 1.04)
    right.set_ylabel("steps to the goal", color=RED)
    right.spines["right"].set_visible(True)


def draw_readout(axes: Axes, reservoir: Floats, bypass: Floats) -> None:
    """The weights of one action."""
    axes.plot(reservoir, ".", color=BLUE, markersize=3, label="layer")
    axes.plot(len(reservoir) + np.arange(len(bypass)), bypass, "^", color=RED, label="bypass")
    axes.axhline(0, color=GREY, lw=0.5)

"""The kinds of plot that several of the paper's figures share, each with its numbers."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.experiments.findings import Plot
from cbrl_ros.experiments.td3_paper.study import Setup, Sweeps
from cbrl_ros.report import goal_figures as figures
from cbrl_ros.report.page import new_figure

PANELS_IN_A_ROW = 6
ACTIONS = ("x", "y")


def learning_curves(name: str, study: Sweeps, setups: Sequence[Setup]) -> Plot:
    figure, rows = new_figure(max(3 * len(setups), 4.5), 2.6), []
    panels = figure.subplots(1, len(setups), squeeze=False)[0]
    for axes, setup in zip(panels, setups, strict=True):
        tests, steps = study.tests(setup.task), study.values(setup, "steps")
        figures.draw_learning_curve(axes, tests, steps, study.task(setup.task).change_at)
        axes.set_title(setup.label)
        success = study.values(setup, "succeeded").mean(axis=0)
        columns = (tests, steps.mean(axis=0), steps.std(axis=0), steps[0], success)
        rows += [(setup.label, len(steps), *row) for row in zip(*columns, strict=True)]
    figure.legend(
        panels[0].lines[:2], ["mean ± deviation", "first seed"], loc="outside lower center", ncols=2
    )
    header = ("agent", "seeds", "training_steps", "mean", "deviation", "first_seed", "success")
    caption = "Steps to the goal from the 16 test starts; a miss counts as 200."
    return Plot(name, caption, figure, header, rows)


class Strip(NamedTuple):
    """The test paths of a setup's first seed, from some of the starts."""

    setup: Setup
    starts: Sequence[int] = range(8)
    noisy: bool = False

    @property
    def label(self) -> str:
        return "the same, noise left on" if self.noisy else self.setup.label


def paths(name: str, caption: str, study: Sweeps, strips: Sequence[Strip]) -> Plot:
    task = strips[0].setup.task
    steps, goal_at = study.paths_at(task), study.task(task).goal.goal_at
    lines = ceil(len(steps) / PANELS_IN_A_ROW)
    figure, rows = new_figure(9, 1.68 * lines * len(strips)), []
    grid = figure.subplots(lines * len(strips), PANELS_IN_A_ROW, squeeze=False)
    for panels, strip in zip(grid.reshape(len(strips), -1), strips, strict=True):
        run = study.first(strip.setup)
        tests = run.noisy_paths if strip.noisy else run.paths
        for axes, step, test in zip(panels, steps, tests, strict=False):
            figures.draw_paths(axes, test[strip.starts], goal_at(step))
            axes.set_title(f"{step:,} steps", fontsize=8)
            rows += [
                (strip.label, step, start, *point)
                for start in strip.starts
                for point in _moving_part(test[start])
            ]
        panels[0].set_ylabel(strip.label, fontsize=8)
        for axes in panels[len(steps) :]:
            axes.set_axis_off()
    return Plot(name, caption, figure, ("agent", "training_steps", "start", "step", "x", "y"), rows)


def _moving_part(path: Floats) -> list[tuple[int, float, float]]:
    """Its numbered points, up to where it comes to rest."""
    last = np.flatnonzero(np.diff(path, axis=0).any(axis=1)).max(initial=0) + 1
    return [
        (step, round(x, 4), round(y, 4)) for step, (x, y) in enumerate(path[: last + 1].tolist())
    ]


def readouts(name: str, study: Sweeps, setups: Sequence[Setup]) -> Plot:
    figure, rows = new_figure(4.5 * len(setups), 3.4), []
    grid = figure.subplots(2, len(setups), sharex=True, sharey=True, squeeze=False)
    for panels, setup in zip(grid.T, setups, strict=True):
        run = study.first(setup)
        parts = zip(panels, ACTIONS, run.readout, run.bypass[-1], strict=True)
        for axes, action, layer, bypass in parts:
            figures.draw_readout(axes, layer, bypass)
            axes.set_ylabel(f"weight for {action}")
            rows += [(setup.label, action, f"unit {k}", w) for k, w in enumerate(layer)]
            rows += [
                (setup.label, action, *p) for p in zip(figures.INPUT_NAMES, bypass, strict=True)
            ]
        panels[0].set_title(setup.label)
        panels[1].set_xlabel("input of the readout")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    caption = "The first seed's readout weights after learning."
    return Plot(name, caption, figure, ("agent", "action", "input", "weight"), rows)

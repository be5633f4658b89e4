"""Figures 8, 9, 13 and 15: what happens when the goal moves."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.experiments.findings import Findings, Plot
from cbrl_ros.experiments.td3_paper import plots
from cbrl_ros.experiments.td3_paper.measures import MOST, larger, positive, success
from cbrl_ros.experiments.td3_paper.plots import ACTIONS, Strip
from cbrl_ros.experiments.td3_paper.study import CHANGE, RANDOM_CHANGE, STRONG_CHANGE, Setup, Sweeps
from cbrl_ros.report.goal_figures import INPUT_NAMES, TRAINING_AXIS
from cbrl_ros.report.page import GREY, new_figure

BOTH = (CHANGE, STRONG_CHANGE)
PATHS = "The first seed's test paths. The goal moves after 20,000 steps."


def figure_8(study: Sweeps) -> Findings:
    steps = study.from_change(CHANGE, "steps")
    claims = [
        positive(
            "When the goal moves, paths at first get longer.",
            "steps to the goal, first test after the move minus last before",
            steps[:, 1] - steps[:, 0],
        ),
        success("The agent then learns the new goal.", study, CHANGE, above=MOST),
        larger(
            "It learns again more slowly at g = 5 than at g = 2.2.",
            "steps to the goal over all tests after the move, g = 5 minus g = 2.2",
            study.from_change(STRONG_CHANGE, "steps")[:, 1:].mean(axis=1),
            than=steps[:, 1:].mean(axis=1),
        ),
    ]
    return Findings(claims, [plots.learning_curves("fig8", study, BOTH)])


def figure_9(study: Sweeps) -> Findings:
    separation = study.values(CHANGE, "separation")
    before, after = (study.tests("change").index(step) for step in study.paths_at("change")[4:6])
    claims = [
        positive(
            "Chaotic exploration resumes by itself when the goal moves.",
            "greatest distance between twin paths, at 25,000 steps minus at 20,000",
            separation[:, after] - separation[:, before],
        ),
        larger(
            "It goes on for longer at g = 5 than at g = 2.2.",
            "squares entered in an episode over all tests after the move, g = 5 minus g = 2.2",
            study.from_change(STRONG_CHANGE, "cells")[:, 1:].mean(axis=1),
            than=study.from_change(CHANGE, "cells")[:, 1:].mean(axis=1),
        ),
    ]
    return Findings(claims, [plots.paths("fig9", PATHS, study, [Strip(setup) for setup in BOTH])])


def figure_13(study: Sweeps) -> Findings:
    figure, rows, tests = new_figure(9, 3.8), [], study.tests("change")
    grid = figure.subplots(2, 2, sharex=True, sharey=True)
    for panels, setup in zip(grid.T, BOTH, strict=True):
        history = study.values(setup, "bypass")[0].swapaxes(0, 1)
        for axes, action, weights in zip(panels, ACTIONS, history, strict=True):
            axes.plot(np.divide(tests, 1000), weights)
            axes.axvline(study.change_at / 1000, color=GREY, ls=":")
            axes.set_ylabel(f"weight for {action}")
            rows += [(setup.label, action, t, *w) for t, w in zip(tests, weights, strict=True)]
        panels[0].set_title(setup.label)
        panels[1].set_xlabel(TRAINING_AXIS)
    figure.legend(grid[0, 0].lines[: len(INPUT_NAMES)], INPUT_NAMES, loc="outside right center")
    claim = larger(
        "The bypass weights have to change more at g = 5 than at g = 2.2.",
        "their mean change after the move, g = 5 minus g = 2.2",
        _bypass_change(study, STRONG_CHANGE),
        than=_bypass_change(study, CHANGE),
    )
    header = ("agent", "action", "training_steps", *INPUT_NAMES)
    return Findings(
        [claim], [Plot("fig13", "The first seed's bypass weights.", figure, header, rows)]
    )


def _bypass_change(study: Sweeps, setup: Setup) -> Floats:
    weights = study.from_change(setup, "bypass")
    return np.abs(weights[:, -1] - weights[:, 0]).mean(axis=(1, 2))


def figure_15(study: Sweeps) -> Findings:
    return Findings(
        [success("A random layer fails to learn the new goal.", study, RANDOM_CHANGE, below=MOST)],
        [
            plots.learning_curves("fig15a", study, [RANDOM_CHANGE]),
            plots.readouts("fig15b", study, [RANDOM_CHANGE]),
            plots.paths("fig15c", PATHS, study, [Strip(RANDOM_CHANGE)]),
        ],
    )

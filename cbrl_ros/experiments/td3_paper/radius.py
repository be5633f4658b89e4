"""Figures 10 to 12: success and readout weights against the spectral radius g."""

from dataclasses import astuple

import numpy as np

from cbrl_ros.experiments.claims import share
from cbrl_ros.experiments.findings import Findings, Plot
from cbrl_ros.experiments.td3_paper import plots
from cbrl_ros.experiments.td3_paper.measures import (
    HARDLY_ANY,
    MOST,
    bypass_ratio,
    bypass_size,
    larger,
    layer_size,
    positive,
    success,
)
from cbrl_ros.experiments.td3_paper.study import CBRL, ORDERED, STRONG, Setup, Sweeps, Variant
from cbrl_ros.report import goal_figures as figures
from cbrl_ros.report.page import BLUE, RED, new_figure

TITLES: dict[Variant, str] = {
    "goal": "the goal stays",
    "change": "30,000 steps after it moves",
    "long": "180,000 steps after it moves",
}
MODERATE_G, LARGEST_G = 3.0, 12.0


def figure_10(study: Sweeps) -> Findings:
    figure, rows = new_figure(9.6, 2.7), []
    for axes, (task, title) in zip(figure.subplots(1, 3), TITLES.items(), strict=True):
        setups = study.against_g(task)
        g = [setup.g for setup in setups]
        shares = np.array([astuple(share(study.last(setup, "succeeded"))) for setup in setups])
        steps = [study.last(setup, "steps").mean() for setup in setups]
        figures.draw_success(axes, g, shares[:, :3], steps)
        axes.set(title=title, xlim=(-0.5, LARGEST_G + 0.5))
        rows += [(task, *row) for row in zip(g, *shares.T, steps, strict=True)]
    short = study.last(Setup("change", LARGEST_G), "steps")
    claims = [
        success(
            "Without chaos, at g below 1, it does not learn.", study, ORDERED, below=HARDLY_ANY
        ),
        larger(
            "Learning improves once g is past about 1.",
            "steps to the goal, g = 0.8 minus g = 1.6",
            study.last(ORDERED, "steps"),
            than=study.last(Setup("goal", 1.6), "steps"),
        ),
        success("Success stays high at very large g.", study, Setup("goal", LARGEST_G), above=MOST),
        larger(
            "Very large g spoils learning of a moved goal.",
            "steps to the goal 30,000 steps after the move, g = 12 minus g = 3",
            short,
            than=study.last(Setup("change", MODERATE_G), "steps"),
        ),
        positive(
            "Learning for much longer makes up for that.",
            "steps to the goal at g = 12, after 30,000 steps minus after 180,000",
            short - study.last(Setup("long", LARGEST_G), "steps"),
        ),
    ]
    header = ("task", "g", "success", "low", "high", "seeds", "mean_steps")
    caption = "The last test against g. Bars are 95% intervals."
    return Findings(claims, [Plot("fig10", caption, figure, header, rows)])


def figure_11(study: Sweeps) -> Findings:
    claims = [
        larger(
            "The bypass weights are larger at g = 5 than at g = 2.2.",
            "their mean size, g = 5 minus g = 2.2",
            bypass_size(study, STRONG).mean(axis=1),
            than=bypass_size(study, CBRL).mean(axis=1),
        ),
        larger(
            "Beside them, the reservoir's weights count for less at g = 5.",
            "ratio of bypass to reservoir weights, g = 5 minus g = 2.2",
            bypass_ratio(study, STRONG),
            than=bypass_ratio(study, CBRL),
        ),
    ]
    return Findings(claims, [plots.readouts("fig11", study, [CBRL, STRONG])])


def figure_12(study: Sweeps) -> Findings:
    setups = study.against_g("goal")
    g = [setup.g for setup in setups]
    figure, rows = new_figure(9, 3.8), []
    grid = figure.subplots(2, 2, sharex=True, sharey="row")
    parts = [("reservoir", layer_size, BLUE), ("bypass", bypass_size, RED)]
    for panels, (part, size, colour) in zip(grid, parts, strict=True):
        means = np.array([size(study, setup).mean(axis=0) for setup in setups])
        for axes, action, values in zip(panels, plots.ACTIONS, means.T, strict=True):
            axes.plot(g, values, color=colour, marker=".")
            axes.set(title=f"{part} weights for {action}", ylabel="mean size")
            rows += [(part, action, *row) for row in zip(g, values, strict=True)]
        panels[0].set_ylim(bottom=0)
    for axes in grid[1]:
        axes.set_xlabel("spectral radius g")
    sizes = [bypass_size(study, setup).mean(axis=1) for setup in setups]
    common = min(map(len, sizes))
    slopes = np.polyfit(g, np.array([values[:common] for values in sizes]), 1)[0]
    claim = positive("The bypass weights grow with g.", "slope of their mean size on g", slopes)
    caption = "Absolute readout weights after learning, averaged over seeds."
    header = ("weights", "action", "g", "mean_size")
    return Findings([claim], [Plot("fig12", caption, figure, header, rows)])

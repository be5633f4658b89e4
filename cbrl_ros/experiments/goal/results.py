"""The result files of a run or a sweep on the goal task."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.experiments.claims import share
from cbrl_ros.experiments.goal.runs import GoalResult, Sweep
from cbrl_ros.report import goal_figures as figures
from cbrl_ros.report.csv_file import write_csv
from cbrl_ros.report.page import GREY, Page, new_figure
from cbrl_ros.results import REPORT, write_settings, write_summary

MEASURES = ("reached", "steps", "separation", "cells", "reservoir_exponent", "loop_exponent")
MOST_SECTIONS = 6
Goals = Mapping[int, Sequence[float]]


def by_g(runs: Sequence[GoalResult]) -> dict[float, list[GoalResult]]:
    groups: dict[float, list[GoalResult]] = {}
    for run in sorted(runs, key=lambda run: run.g):
        groups.setdefault(run.g, []).append(run)
    return groups


def describe(sweep: Sweep, runs: Sequence[GoalResult]) -> list[str]:
    """One line for each value of g."""
    return [
        f"{_label(sweep, g)}: {sum(run.success for run in group)} of {len(group)} succeed after "
        f"{group[0].tests[-1]:,} steps; {np.mean([run.mean_steps for run in group]):.1f} steps "
        "to the goal on average."
        for g, group in by_g(runs).items()
    ]


def write_goal_results(
    folder: Path, sweep: Sweep, runs: Sequence[GoalResult], goals: Goals | None = None
) -> None:
    """`goals` gives the goal at each of the tests that kept paths, if it was moved by hand."""
    groups = by_g(runs)
    radii = {"g": list(groups)} if len(groups) > 1 else {}
    seed = {"seed": runs[0].seed} if len(runs) == len(groups) else {}
    write_settings(folder, sweep.task, sweep.learner, **radii, **seed)
    measures = [name for name in MEASURES if getattr(runs[0], name).size]
    write_csv(
        folder / "tests.csv",
        ["seed", "g", "training_steps", *measures],
        (
            [run.seed, _g(sweep, run), *values]
            for run in runs
            for values in zip(run.tests, *(getattr(run, name) for name in measures), strict=True)
        ),
    )
    goals = goals or {step: sweep.task.goal.goal_at(step) for step in sweep.paths_at}
    _page(sweep, runs, goals).write(folder / REPORT)
    write_summary(folder, {"runs": [_summary(sweep, run) for run in runs]})


def _g(sweep: Sweep, run: GoalResult) -> float | None:
    return run.g if sweep.learner.actor == "reservoir" else None


def _label(sweep: Sweep, g: float) -> str:
    return f"g = {g:g}" if sweep.learner.actor == "reservoir" else sweep.learner.actor


def _summary(sweep: Sweep, run: GoalResult) -> dict[str, Any]:
    return {
        "seed": run.seed,
        "g": _g(sweep, run),
        "success": run.success,
        "mean_steps": run.mean_steps,
        "training_steps": int(run.tests[-1]),
    }


def _page(sweep: Sweep, runs: Sequence[GoalResult], goals: Goals) -> Page:
    page, groups = Page("TD3-CBRL on the goal task"), by_g(runs)
    page.text(
        f"Preset {sweep.task.preset}, actor {sweep.learner.actor}, {runs[0].tests[-1]:,} steps. An "
        "agent succeeds if its last test reaches the goal from all 16 starts. A miss counts as 200 "
        "steps. tests.csv holds every test of every seed."
    )
    shares = [share([run.success for run in group]) for group in groups.values()]
    steps = [float(np.mean([run.mean_steps for run in group])) for group in groups.values()]
    page.table(
        ["Agents", "Success (95% interval)", "Mean steps to the goal"],
        zip(
            [_label(sweep, g) for g in groups], [s.text(".0%") for s in shares], steps, strict=True
        ),
    )
    if len(groups) > 1:
        figure = new_figure(6, 3)
        bounds = np.array([astuple(estimate)[:3] for estimate in shares])
        figures.draw_success(figure.subplots(), list(groups), bounds, steps)
        page.figure(figure, "The last test, against the reservoir's spectral radius.")
    picks = np.linspace(0, len(groups) - 1, MOST_SECTIONS).round()
    for index, (g, group) in enumerate(groups.items()):
        if index in picks:
            page.heading(_label(sweep, g))
            _add_curves(page, sweep, group)
            _add_paths(page, group[0], goals)
    return page


def _add_curves(page: Page, sweep: Sweep, runs: Sequence[GoalResult]) -> None:
    figure, tests = new_figure(9, 2.6), runs[0].tests
    axes = figure.subplots(1, 2 + sweep.task.lyapunov)
    steps = np.array([run.steps for run in runs])
    figures.draw_learning_curve(axes[0], tests, steps, sweep.task.change_at)
    axes[0].legend()
    figures.draw_band(axes[1], tests / 1000, np.array([run.cells for run in runs]))
    axes[1].set(xlabel=figures.TRAINING_AXIS, ylabel="squares entered an episode", ylim=(0, None))
    if sweep.task.lyapunov:
        alone = np.array([run.reservoir_exponent for run in runs])
        loop = np.array([run.loop_exponent for run in runs])
        figures.draw_band(axes[2], tests / 1000, alone, GREY, "reservoir alone")
        figures.draw_band(axes[2], tests / 1000, loop, label="closed loop")
        axes[2].set(xlabel=figures.TRAINING_AXIS, ylabel="Lyapunov exponent per step")
        axes[2].legend()
    page.figure(figure, "The tests during learning. A band is one standard deviation over seeds.")


def _add_paths(page: Page, run: GoalResult, goals: Goals) -> None:
    figure = new_figure(1.5 * len(goals), 1.75)
    figure.set_layout_engine("none")
    places = {"left": 0.01, "right": 0.99, "bottom": 0.01, "top": 0.86, "wspace": 0.06}
    row = figure.subplots(1, len(goals), squeeze=False, gridspec_kw=places)[0]
    for axes, paths, (step, goal) in zip(row, run.paths, goals.items(), strict=True):
        figures.draw_paths(axes, paths[:8], goal)
        axes.set_title(f"{step:,} steps", fontsize=9)
    page.figure(figure, f"Test paths of seed {run.seed}.")

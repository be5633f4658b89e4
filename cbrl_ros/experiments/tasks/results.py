"""What `cbrl gym` and `cbrl reach train` both leave in the result folder."""

from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

import numpy as np

from cbrl_ros.experiments.claims import LEAST_COUNT, bootstrap
from cbrl_ros.experiments.tasks.training import Course, Run
from cbrl_ros.report.csv_file import write_csv
from cbrl_ros.report.page import BLUE, GREY, Page, new_figure
from cbrl_ros.results import POLICY, write_settings

MAX_CURVES = 50


def identity(course: Course, *more: object, own_code: bool = False) -> list[object]:
    """What decides the results. A user's own code may have changed since a kill."""
    design = course.design
    unique = (own_code or design.has_own_code) and uuid4().hex
    return [design.task, design.settings.model_dump(), course.training.model_dump(), *more, unique]


def best(runs: Sequence[Run]) -> Run:
    return max(runs, key=lambda run: run.score)


def over_seeds(scores: Sequence[float], form: str) -> str:
    mean = f"{np.mean(scores):{form}}"
    if len(scores) >= LEAST_COUNT:
        estimate = bootstrap(scores)
        interval = f"{estimate.low:{form}} to {estimate.high:{form}}"
        return f"{mean} over {len(scores)} seeds (95% interval {interval})"
    span = f"{min(scores):{form}} to {max(scores):{form}}"
    return mean if len(scores) == 1 else f"{mean} over {len(scores)} seeds (from {span})"


def write_training(
    folder: Path, page: Page, course: Course, runs: Sequence[Run], score: str, **more: object
) -> None:
    """The settings, the tests and the policies, and the learning curves on `page`.

    `more` holds further settings.
    """
    write_settings(folder, course.training, course.design.settings, **more)
    rows = [
        (run.seed, *test)
        for run in runs
        for test in zip(run.steps, run.scores, run.wall_s, run.cpu_s, strict=True)
    ]
    columns = ["seed", "steps", score.replace(" ", "_"), "wall_s", "cpu_s"]
    write_csv(folder / "tests.csv", columns, rows)
    named = {f"policy_{run.seed}.npz": run for run in runs if len(runs) > 1}
    for name, run in (named | {POLICY: best(runs)}).items():
        if run.policy:
            run.policy.save(folder / name)

    figure = new_figure()
    axes, steps = figure.add_subplot(), runs[0].steps
    for run in runs[:MAX_CURVES]:
        axes.plot(steps, run.scores, color=GREY, linewidth=0.6, alpha=0.6)
    axes.plot(steps, np.mean([run.scores for run in runs], axis=0), color=BLUE, marker="o")
    axes.set(xlabel="training steps", ylabel=score, xlim=(0, None))
    page.heading("Learning")
    page.figure(figure, "Tests with learning paused: each seed in grey, and their mean in blue.")

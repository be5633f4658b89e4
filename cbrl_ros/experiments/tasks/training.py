"""Training with tests along the way, in any task, and the result files that this leaves."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.control.agent import Agent
from cbrl_ros.experiments.block import Run
from cbrl_ros.experiments.claims import LEAST_COUNT, bootstrap
from cbrl_ros.experiments.old_checkpoints import migrate_training
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.experiments.running import Result, execute
from cbrl_ros.experiments.tasks.settings import Training
from cbrl_ros.report.csv_file import write_csv
from cbrl_ros.report.page import BLUE, GREY, Page, new_figure
from cbrl_ros.results import POLICY, REPORT, write_settings, write_summary
from cbrl_ros.tasks.task import FIRST_TEST_SEED

MAX_CURVES = 50
SCORE_NAMES = {"reach": "share_of_goals_reached"}
# It opens the page and gives the summary; the learning curves follow.
Reporter = Callable[[Path, Run, Sequence[Result]], tuple[Page, dict[str, Any]]]


def tested_run(agent: Agent, training: Training, episodes: Callable[[int], int]) -> Run:
    """`episodes(steps)` is the length of the test after so many steps."""

    def test(agent: Agent, steps: int) -> list[dict[str, Any]]:
        scores = agent.task.score(agent, episodes(steps), FIRST_TEST_SEED, steps)
        return [{"score": own[agent.task.score_name]} for own in scores]

    agent.warmup_steps = training.warmup_steps  # type: ignore[attr-defined]
    agent.largest_block(training.steps)  # refuses one that is too large
    return Run(agent, training.steps, training.steps, training.tested_steps, test)


def train_into(
    out: str | Path | None,
    run: Run,
    training: Training,
    *,
    workers: int | None,
    scheduler: str | None,
    name: str = "gym",
    report: Reporter | None = None,
    more_settings: Callable[[Path], dict[str, Any]] = lambda _: {},
    inputs: object = None,
    old_command: object = None,
) -> tuple[list[Result], dict[str, Any]]:
    """Gives the results and their summary. `inputs` is whatever else decides them."""
    command = [run.identity(), training.model_dump(), inputs]
    with resumable_folder(out, name, command, old_command) as (folder, work):
        migrate_training(work, run)
        write_settings(folder, training, run.agent.settings, **more_settings(folder))
        [results] = execute([run], work, workers, scheduler)
        if (policy := best(results).policy) is not None:
            policy.save(folder / POLICY)
        page, summary = (report or report_scores)(folder, run, results)
        _add_tests(folder, page, results, SCORE_NAMES.get(name, run.agent.task.score_name))
        page.write(folder / REPORT)
        summary |= {"steps": training.steps, "folder": str(folder)}
        write_summary(folder, summary)
    return results, summary


def best(results: Sequence[Result]) -> Result:
    return max(results, key=lambda result: result.score)


def describe(results: Sequence[Result], score_name: str = "mean_return") -> str:
    scores, name = over_seeds([r.score for r in results], ".4g"), score_name.replace("_", " ")
    return f"{name.capitalize()} after {results[0].steps[-1]:,} steps: {scores}."


def over_seeds(scores: Sequence[float], form: str, unit: str = "seeds") -> str:
    mean = f"{np.mean(scores):{form}}"
    if len(scores) >= LEAST_COUNT:
        estimate = bootstrap(scores)
        interval = f"{estimate.low:{form}} to {estimate.high:{form}}"
        return f"{mean} over {len(scores)} {unit} (95% interval {interval})"
    span = f"{min(scores):{form}} to {max(scores):{form}}"
    return mean if len(scores) == 1 else f"{mean} over {len(scores)} {unit} (from {span})"


def report_scores(_: Path, run: Run, results: Sequence[Result]) -> tuple[Page, dict[str, Any]]:
    task = run.agent.task
    page = Page(f"{type(run.agent).__name__} on {task.name}")
    page.text(describe(results, task.score_name))
    page.heading("The last test")
    page.table(["seed", task.score_name.replace("_", " ")], [(r.seed, r.score) for r in results])
    runs = [{"seed": result.seed, task.score_name: result.score} for result in results]
    return page, {"env": task.name, "runs": runs}


def _add_tests(folder: Path, page: Page, results: Sequence[Result], score_name: str) -> None:
    rows = [
        (r.seed, *test)
        for r in results
        for test in zip(r.steps, r.scores, r.measures["wall_s"], r.measures["cpu_s"], strict=True)
    ]
    write_csv(folder / "tests.csv", ["seed", "steps", score_name, "wall_s", "cpu_s"], rows)
    figure = new_figure()
    axes, steps = figure.add_subplot(), results[0].steps
    for result in results[:MAX_CURVES]:
        axes.plot(steps, result.scores, color=GREY, linewidth=0.6, alpha=0.6)
    axes.plot(steps, np.mean([r.scores for r in results], axis=0), color=BLUE, marker="o")
    axes.set(xlabel="training steps", ylabel=score_name.replace("_", " "), xlim=(0, None))
    page.heading("Learning")
    page.figure(figure, "Tests with learning paused: each seed in grey, and their mean in blue.")

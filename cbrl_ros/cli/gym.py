"""cbrl gym"""

import gc
import sys
from pathlib import Path

import click

from cbrl_ros.cli.options import out_option, seeds_option, settings_options
from cbrl_ros.cli.sweep_options import workers_option
from cbrl_ros.control.task_settings import AgentSettings
from cbrl_ros.experiments.tasks.settings import GymTraining


@click.command()
@click.argument("env_id")
@seeds_option("0-4")
@workers_option
@out_option
@settings_options(training=GymTraining, agent=AgentSettings)
def command(
    env_id: str,
    seeds: list[int],
    workers: int | None,
    out: Path | None,
    training: GymTraining,
    agent: AgentSettings,
) -> None:
    """Train TD3-CBRL on ENV_ID, any Gymnasium task with continuous actions.

    For a task of your own, give MODULE:ENV_ID. After a kill, the same command carries on.
    """
    from cbrl_ros.experiments.tasks.gym import describe, gym_course, train_into
    from cbrl_ros.results import REPORT

    gc.freeze()  # or the collector walks all of torch, in each worker and again at exit
    if ":" in env_id:
        sys.path.append(str(Path.cwd()))
    folder, runs = train_into(out, gym_course(env_id, training, agent), seeds, workers)
    click.echo(f"{describe(runs)}\nReport: {folder / REPORT}")

"""cbrl gym"""

import gc
import sys
from pathlib import Path
from typing import Any

import click

from cbrl_ros.cli.options import run_options, settings_options
from cbrl_ros.control.task_settings import AgentSettings
from cbrl_ros.experiments.tasks.settings import GymTraining
from cbrl_ros.results import REPORT
from cbrl_ros.settings import given_values


@click.command()
@click.argument("env_id")
@click.option("--agent", default="td3", metavar="FILE.py:CLASS", help="An agent of your own.")
@click.option("--evaluate", "saved", metavar="FILE", help="Score this policy, and train nothing.")
@run_options("0-4")
@settings_options(training=GymTraining, learner=AgentSettings)
def command(
    env_id: str,
    agent: str,
    saved: str | None,
    seeds: list[int],
    out: Path | None,
    training: GymTraining,
    learner: AgentSettings,
    **pool: Any,
) -> None:
    """Train TD3-CBRL on ENV_ID, any Gymnasium task with continuous actions.

    For a task of your own, give MODULE:ENV_ID. After a kill, the same command carries on.
    """
    if ":" in env_id:
        sys.path.append(str(Path.cwd()))
    if saved is None:
        lines, folder = _train(env_id, agent, seeds, out, training, learner, **pool)
    else:
        from cbrl_ros.experiments.tasks.gym_testing import describe_returns, evaluate_gym

        summary = evaluate_gym(env_id, saved, training.episodes, out, agent)
        lines, folder = describe_returns(summary["returns"]), summary["folder"]
    click.echo(f"{lines}\nReport: {Path(folder, REPORT)}")


def _train(
    env_id: str,
    agent: str,
    seeds: list[int],
    out: Path | None,
    training: GymTraining,
    learner: AgentSettings,
    **pool: Any,
) -> tuple[str, str]:
    from cbrl_ros.control.controllers import make_agent
    from cbrl_ros.experiments.tasks.gym import gym_run, train_gym_into
    from cbrl_ros.experiments.tasks.training import describe
    from cbrl_ros.plugins import plugin_checksums

    gc.freeze()  # or the collector walks all of torch, in each worker and again at exit
    run = gym_run(env_id, make_agent(agent=agent, **given_values(learner)), seeds, training)
    results, summary = train_gym_into(out, run, training, inputs=plugin_checksums(agent), **pool)
    return describe(results), summary["folder"]

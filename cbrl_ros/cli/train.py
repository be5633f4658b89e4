"""cbrl train"""

from pathlib import Path
from typing import Any

import click

from cbrl_ros.cli.options import robot_option, run_options, settings_options
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import AgentChoice, LearnerSettings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.sim.faults import Faults
from cbrl_ros.worlds.settings import WorldSettings

GROUPS: dict[str, Any] = {
    "choice": AgentChoice,
    "learner": LearnerSettings,
    "guard": GuardSettings,
    "faults": Faults,
    "world_settings": WorldSettings,
}


@click.command()
@click.argument("world")
@robot_option
@click.option("--policy", default="", metavar="FILE", help="Go on learning from this policy.")
@run_options("0-9")
@settings_options(schedule=Schedule, **GROUPS)
def command(**arguments: Any) -> int:
    """Learn in WORLD with many seeds at once, far faster than real time, without ROS.

    After Ctrl-C or a kill, the same command carries on.
    """
    return run_job(**arguments)


def run_job(
    robot: str,
    choice: AgentChoice,
    seeds: list[int],
    out: Path | None,
    workers: int | None,
    scheduler: str | None,
    **parts: Any,
) -> int:
    from cbrl_ros.experiments.training import Job, train
    from cbrl_ros.report.run_page import describe
    from cbrl_ros.results import REPORT
    from cbrl_ros.robot.profile import load_profile

    job = Job(profile=load_profile(robot), agent=choice.agent, task=choice.task, **parts)
    summary = train(job, seeds, out, workers, scheduler)
    click.echo(describe(summary, job.profile))
    click.echo(f"Report: {Path(summary['folder'], REPORT)}")
    return 130 if summary.get("interrupted") else 0

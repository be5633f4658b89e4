"""cbrl train"""

from pathlib import Path
from typing import Any

import click

from cbrl_ros.cli.options import out_option, robot_option, seeds_option, settings_options
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.sim.faults import Faults


@click.command()
@click.argument("world")
@robot_option
@seeds_option("0-9")
@click.option("--policy", default="", metavar="FILE", help="Go on learning from this policy.")
@out_option
@settings_options(schedule=Schedule, learner=LearnerSettings, guard=GuardSettings, faults=Faults)
def command(**arguments: Any) -> int:
    """Learn in WORLD with many seeds at once, far faster than real time, without ROS."""
    return run_job(**arguments)


def run_job(world: str, robot: str, seeds: list[int], out: Path | None, **job_parts: Any) -> int:
    from cbrl_ros.experiments.training import Job, train
    from cbrl_ros.report.run_page import describe
    from cbrl_ros.results import REPORT
    from cbrl_ros.robot.profile import load_profile
    from cbrl_ros.sim.sdf import load_world

    job = Job(load_world(world), load_profile(robot), **job_parts)
    for geometry in job.world.unused:
        click.echo(f"Left out of the 2D world: {geometry}", err=True)
    summary = train(job, seeds, out)
    click.echo(describe(summary, job.profile))
    click.echo(f"Report: {Path(summary['folder'], REPORT)}")
    return 130 if summary.get("interrupted") else 0

"""cbrl train"""

from pathlib import Path

import click

from cbrl_ros.cli.options import out_option, robot_option, seeds_option, settings_options
from cbrl_ros.control.schedule import Schedule
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.robot.guard import GuardSettings


@click.command()
@click.argument("world")
@robot_option
@seeds_option("0-9")
@click.option("--policy", default="", metavar="FILE", help="Go on learning from this policy.")
@out_option
@settings_options(schedule=Schedule, learner=LearnerSettings, guard=GuardSettings)
def command(
    world: str,
    robot: str,
    seeds: list[int],
    policy: str,
    out: Path | None,
    schedule: Schedule,
    learner: LearnerSettings,
    guard: GuardSettings,
) -> None:
    """Learn in WORLD with many seeds at once, far faster than real time, without ROS."""
    from cbrl_ros.experiments.training import Job, train
    from cbrl_ros.results import claim_folder
    from cbrl_ros.robot.profile import load_profile
    from cbrl_ros.sim.sdf import load_world

    job = Job(load_world(world), load_profile(robot), schedule, learner, guard, policy)
    train(job, seeds, claim_folder(out, "train"))
